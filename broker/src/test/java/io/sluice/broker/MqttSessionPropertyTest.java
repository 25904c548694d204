package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A device with overlapping subscriptions answers at random, loses its connection, and sees the broker crash. */
class MqttSessionPropertyTest extends EmbeddedFixture {
    private record Answer(int firstByte, short packetId) {}

    private final List<Integer> taken = new ArrayList<>();
    private final Set<Integer> unreleased = new HashSet<>();
    private final Deque<Answer> owed = new ArrayDeque<>();
    private RawMqtt device;

    static IntStream seeds() {
        return IntStream.range(0, 30);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void itTakesEachEventOfQos2OnceAndInOrder(int seed) throws IOException {
        Random random = new Random(seed);
        connect(random);
        device.subscribe("t/#", 0);
        device.subscribe("t/+", 2);
        device.subscribe("+/a", 1);
        device.subscribe("u/+", 2);
        int published = 0;
        for (int step = 0; step < 120; step++) {
            int action = random.nextInt(20);
            if (action < 8) {
                cleanMqtt().publish(List.of("t/a", "t/b", "u/a", "u/b").get(random.nextInt(4)), "" + published++, 2, 0);
            } else if (action < 18) {
                read();
                answer(random.nextInt(3));
            } else {
                if (action == 18) {
                    broker.crash();
                } else if (random.nextBoolean()) {
                    device.close();
                }
                connect(random);
            }
        }
        for (read(); !owed.isEmpty(); read()) {
            answer(owed.size());
        }
        assertThat(taken).isEqualTo(IntStream.range(0, published).boxed().toList());
        assertThat(unreleased).isEmpty();
    }

    private void connect(Random random) throws IOException {
        owed.clear();
        device = mqtt();
        device.connect(0, 0, device.with(0x11, 1000L, 0x21, (short) (1 + random.nextInt(8))), "device");
    }

    private void read() throws IOException {
        for (String packet = device.send(0xC0).next(); !packet.equals("PINGRESP"); packet = device.next()) {
            if (packet.equals("PUBREL")) {
                unreleased.remove(device.packetId);
            } else if (unreleased.add(device.packetId)) {
                taken.add(Integer.parseInt(packet.split(" ", -1)[2]));
            }
            owed.add(new Answer(packet.equals("PUBREL") ? 0x70 : 0x50, (short) device.packetId));
        }
    }

    private void answer(int count) throws IOException {
        for (int i = 0; i < count && !owed.isEmpty(); i++) {
            Answer next = owed.remove();
            device.send(next.firstByte(), next.packetId());
        }
    }
}
