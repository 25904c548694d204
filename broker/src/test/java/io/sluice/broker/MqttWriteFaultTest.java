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
    void anAcknowledgementIsWrittenOnceTheDiskWorks() throws IOException {
        cleanMqtt().publish("t", "once", 1, 0);
        assertThat(subscriber.next()).isEqualTo("PUBLISH t once 1");

        broker.failWrites();
        subscriber.send(PUBACK, (short) subscriber.packetId);
        assertNothingMore(subscriber);
        broker.mendDisk();
        broker.crash();

        assertNothingMore(resume());
    }

    @Test
    void noPubrelIsSentUntilThePubrecIsStored() throws IOException {
        cleanMqtt().publish("t", "once", 2, 0);
        assertThat(subscriber.next()).isEqualTo("PUBLISH t once 2");
        short packetId = (short) subscriber.packetId;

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
        assertThat(broker.queuesWith("$mqtt")).hasSize(1);
        broker.mendDisk();

        assertThat(broker.queuesWith("$mqtt")).isEmpty();
    }

    private RawMqtt resume() throws IOException {
        RawMqtt resumed = mqtt();
        assertThat(resumed.resume("stored")).isEqualTo("CONNACK present");
        return resumed;
    }
}
