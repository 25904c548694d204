package io.sluice.amqp.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.store.rocks.RocksStore;
import io.sluice.client.QueueDefinition;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.FileSystemUtils;

/** Opens copies of a folder that a released broker wrote for JMS clients. Its README says what it holds. */
class JmsStateTest extends JmsState {
    @TempDir
    Path folder;

    private Session session;
    private SluiceAdmin admin;

    private Path copy(String to) throws IOException {
        FileSystemUtils.copyRecursively(Path.of("src/test/data/format-2-jms"), folder.resolve(to));
        return folder.resolve(to);
    }

    @ParameterizedTest(name = "at start {0}")
    @ValueSource(ints = {1, 2})
    void everythingIsThereAndWorks(int starts) throws Exception {
        Path data = copy("data");
        for (int i = 0; i < starts; i++) {
            reopen(data);
        }
        // The client itself drops nothing that has expired.
        session = connect("&jms.localMessageExpiry=false").createSession();
        admin = SluiceClient.builder(address()).admin();
        checkBodies();
        checkSubscriptions();
        checkSchedules();
        checkSelectors();
        checkFailures();
        checkWhatEndedWithItsConnection();
    }

    /** No listing shows a temporary queue, so this looks at the queues' records. */
    @Test
    void aStartDeletesTheTemporaryQueue() throws Exception {
        assertThat(queueRecords(copy("untouched"))).anyMatch(record -> record.contains("$sluice-temp/"));
        Path data = copy("data");
        reopen(data);
        expect(session().createConsumer(session().createQueue("unused")));
        closeAll();
        assertThat(queueRecords(data)).isNotEmpty().noneMatch(record -> record.contains("$sluice-temp/"));
    }

    private static List<String> queueRecords(Path data) throws IOException {
        List<String> records = new ArrayList<>();
        try (RocksStore store = new RocksStore(data)) {
            store.open();
            store.scan(new byte[] {'D'}, new byte[] {'E'}, (key, value) -> records.add(new String(value, ISO_8859_1)));
        }
        return records;
    }

    /** The selectors read the stored properties and bodies, with their types. */
    private void checkBodies() throws JMSException {
        Queue queue = session.createQueue("bodies");
        expect(session.createConsumer(queue, "digits = 7"));
        try (MessageConsumer consumer = session.createConsumer(queue, "n = 2")) {
            MapMessage map = (MapMessage) nextWithProperties(consumer);
            assertThat(List.of(map.getObject("n"), map.getObject("name"))).containsExactly(2, "é");
        }
        MessageConsumer consumer =
                session.createConsumer(queue, "yes AND b < 0 AND f = 1.5 AND digits = '7' AND JMSType = 'car'");
        assertThat(nextWithProperties(consumer).getBody(String.class)).isEqualTo("é");
        assertThat(nextWithProperties(consumer).getBody(byte[].class)).isEqualTo(BINARY);
        StreamMessage stream = (StreamMessage) nextWithProperties(consumer);
        assertThat(List.of(stream.readObject(), stream.readObject())).containsExactly(3L, "four");
        assertThat(((ObjectMessage) nextWithProperties(consumer)).getObject()).isEqualTo(Duration.ofDays(5));
        expect(consumer);
    }

    private Message nextWithProperties(MessageConsumer consumer) throws JMSException {
        Message message = next(consumer);
        for (Map.Entry<String, Object> property : PROPERTIES.entrySet()) {
            assertThat(message.getObjectProperty(property.getKey())).isEqualTo(property.getValue());
        }
        assertThat(List.of(message.getJMSType(), message.getJMSCorrelationID(), message.getJMSReplyTo()))
                .containsExactly("car", "request 1", session.createQueue("replies"));
        return message;
    }

    /** The stored selectors pick from new messages before any consumer gives them again. */
    private void checkSubscriptions() throws JMSException {
        Topic news = session.createTopic("news");
        send(session, news, "a", "b", "c");
        Session named = namedSession();
        expect(named.createDurableConsumer(news, "durable", "p <> 'b'", false), "a", "a", "c");
        expect(named.createSharedDurableConsumer(news, "shared"), "a", "b", "a", "b", "c");
        expect(session.createSharedDurableConsumer(news, "global", "p <> 'a'"), "b", "b", "c");
    }

    private void checkSchedules() throws JMSException {
        Queue queue = session.createQueue("scheduled");
        send(session, queue, "new");
        MessageConsumer consumer = session.createConsumer(queue);
        assertThat(next(consumer).getJMSPriority()).isEqualTo(9);
        Message lasting = next(consumer);
        assertThat(lasting.getJMSExpiration() - lasting.getJMSTimestamp()).isEqualTo(CENTURY.toMillis());
        expect(consumer, "new", "due", "low");
        assertThat(peek("scheduled")).contains("delayed");
    }

    /** A full queue drops what no selector has taken, and keeps the old and new messages of those that are away. */
    private void checkSelectors() throws Exception {
        Queue queue = session.createQueue("picky");
        try (MessageConsumer consumer = session.createConsumer(queue, "p = 'claimed'")) {
            expect(consumer, "claimed");
        }
        send(session, queue, "b2");
        assertThat(peek("picky")).containsExactly("dropped", "a", "b", "b2");
        admin.updateQueue("picky", QueueDefinition.empty().maxBacklog(4096));
        for (int i = 0; i < 40; i++) {
            send(session, queue, "unwanted");
        }
        while (peek("picky").contains("dropped")) {
            Thread.sleep(10);
        }
        expect(session.createConsumer(queue, "p = 'a'"), "a");
        expect(session.createConsumer(queue, "p LIKE 'b%'"), "b", "b2");
    }

    private void checkFailures() throws JMSException {
        assertThat(admin.redrive("failing")).isOne();
        MessageConsumer consumer = session.createConsumer(session.createQueue("failing"));
        Message failed = next(consumer);
        assertThat(List.of(failed.getStringProperty("p"), failed.getIntProperty("JMSXDeliveryCount")))
                .containsExactly("failed", 2);
        expect(consumer, "dead");
    }

    private void checkWhatEndedWithItsConnection() throws JMSException {
        Destination temporary =
                next(session.createConsumer(session.createQueue("requests"))).getJMSReplyTo();
        assertThatThrownBy(() -> send(session, temporary, "late")).isInstanceOf(InvalidDestinationException.class);
        expect(session.createSharedConsumer(session.createTopic("passing"), "passing"));
    }

    private List<String> peek(String queue) {
        return admin.peek(queue, 0).map(event -> event.message().text()).toList();
    }
}
