package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A stored MQTT session while the disk takes no writes, and afterwards. */
class MqttWriteFaultTest extends EmbeddedFixture {
    private static final int PUBACK = 0x40;
    private static final int PUBREC = 0x50;
    private static final int PUBCOMP = 0x70;

    private RawMqtt subscriber;

    @BeforeEach
    void subscribe() throws IOException {
        subscriber = mqtt();
        subscriber.resume("stored");
        subscriber.subscribe("t", 2);
    }

    @Test
    void acknowledgementsAreWrittenOnceTheDiskWorks() throws IOException {
        short first = receive(1);
        short second = receive(1);

        broker.failWrites();
        // The commit of the first fails. The second comes when the store knows of the fault.
        subscriber.send(PUBACK, first).send(PUBACK, second);
        assertNothingMore(subscriber);
        broker.mendDisk();
        broker.crash();

        assertNothingMore(resume());
    }

    @Test
    void noPubrelIsSentUntilThePubrecIsStored() throws IOException {
        short packetId = receive(2);

        broker.failWrites();
        assertThat(subscriber.send(PUBREC, packetId).next()).startsWith("DISCONNECT");
        broker.mendDisk();
        broker.crash();

        RawMqtt resumed = resume();
        assertThat(resumed.next()).isEqualTo("PUBREL");
        assertThat(resumed.packetId).isEqualTo(packetId);
        assertNothingMore(resumed.send(PUBCOMP, packetId));
    }

    @Test
    void aRefusedPublishOfQos2IsNotTakenForADuplicateWhenItComesAgain() throws IOException {
        RawMqtt publisher = mqtt();
        publisher.resume("publisher");

        broker.failWrites();
        assertThat(publisher.publish("t", "refused", 2, 0)).startsWith("PUBREC ");
        broker.mendDisk();

        assertThat(publisher.publish("t", "taken", 2, 0)).isEqualTo("PUBREC");
        assertThat(subscriber.next()).isEqualTo("PUBLISH t taken 2");
        assertNothingMore(subscriber);
    }

    @Test
    void theQueueOfAnEndedSessionIsDeletedOnceTheDiskWorks() throws IOException {
        subscriber.disconnect();

        broker.failWrites();
        RawMqtt clean = mqtt();
        clean.connect(RawMqtt.CLEAN, 0, clean.with(), "stored");
        assertThat(broker.queuesWith("$mqtt")).hasSize(2);
        broker.mendDisk();

        assertThat(broker.queuesWith("$mqtt")).isEmpty();
    }

    /** Publishes an event, and returns the packet id under which the subscriber gets it. */
    private short receive(int qos) throws IOException {
        cleanMqtt().publish("t", "once", qos, 0);
        assertThat(subscriber.next()).isEqualTo("PUBLISH t once " + qos);
        return (short) subscriber.packetId;
    }

    private RawMqtt resume() throws IOException {
        RawMqtt resumed = mqtt();
        assertThat(resumed.resume("stored")).isEqualTo("CONNACK present");
        return resumed;
    }
}
