package io.sluice.amqp.internal;

import io.sluice.client.QueueDefinition;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.Topic;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Writes the folder that {@link JmsStateTest} opens. {@code bin/record-release} runs it on a release's jars. */
final class JmsStateWriter extends JmsState {
    private JmsStateWriter() {}

    /** Takes the new folder. It is written in two runs, so that it has both tables and a write-ahead log. */
    public static void main(String[] arguments) throws Exception {
        Path data = Files.createDirectory(Path.of(arguments[0]));
        JmsStateWriter writer = new JmsStateWriter();
        try (AutoCloseable afterFailure = writer::closeAll) {
            writer.reopen(data);
            writer.writeBodies();
            writer.writeSubscriptions();
            writer.reopen(data);
            writer.writeSchedules();
            writer.writeSelectors();
            writer.writeFailures();
            writer.writeWhatEndsWithItsConnection();
            // Nothing tells a client when the writes that follow its last answer are done.
            Thread.sleep(1500);
            // To the broker, this is a kill.
            Runtime.getRuntime().halt(0);
        }
    }

    private void writeBodies() throws JMSException {
        Session session = session();
        BytesMessage bytes = session.createBytesMessage();
        bytes.writeBytes(BINARY);
        MapMessage map = session.createMapMessage();
        map.setInt("n", 2);
        map.setString("name", "é");
        StreamMessage stream = session.createStreamMessage();
        stream.writeLong(3);
        stream.writeString("four");
        MessageProducer producer = session.createProducer(session.createQueue("bodies"));
        for (Message message : List.of(
                session.createTextMessage("é"), bytes, map, stream, session.createObjectMessage(Duration.ofDays(5)))) {
            for (Map.Entry<String, Object> property : PROPERTIES.entrySet()) {
                message.setObjectProperty(property.getKey(), property.getValue());
            }
            message.setJMSType("car");
            message.setJMSCorrelationID("request 1");
            message.setJMSReplyTo(session.createQueue("replies"));
            producer.send(message);
        }
    }

    private void writeSubscriptions() throws JMSException {
        Session named = namedSession();
        Session session = session();
        Topic news = session.createTopic("news");
        named.createDurableConsumer(news, "durable", "p <> 'b'", false).close();
        named.createSharedDurableConsumer(news, "shared").close();
        session.createSharedDurableConsumer(news, "global", "p <> 'a'").close();
        send(session, news, "a", "b");
    }

    private void writeSchedules() throws JMSException {
        Session session = session();
        MessageProducer producer = session.createProducer(session.createQueue("scheduled"));
        producer.send(session.createTextMessage("low"), DeliveryMode.PERSISTENT, 0, 0);
        producer.send(session.createTextMessage("lasting"), DeliveryMode.PERSISTENT, 4, CENTURY.toMillis());
        producer.send(session.createTextMessage("urgent"), DeliveryMode.PERSISTENT, 9, 0);
        producer.setDeliveryDelay(CENTURY.toMillis());
        producer.send(session.createTextMessage("delayed"), DeliveryMode.PERSISTENT, 9, 0);
        // These two times pass just after the kill.
        producer.setDeliveryDelay(5000);
        producer.send(session.createTextMessage("due"), DeliveryMode.PERSISTENT, 2, 0);
        producer.setDeliveryDelay(0);
        producer.send(session.createTextMessage("expired"), DeliveryMode.PERSISTENT, 9, 5000);
    }

    private void writeSelectors() throws JMSException {
        Session session = session();
        Queue queue = session.createQueue("picky");
        session.createConsumer(queue, "p = 'a'").close();
        session.createConsumer(queue, "p LIKE 'b%'").close();
        send(session, queue, "claimed", "dropped", "a", "b");
    }

    private void writeFailures() throws Exception {
        Session session = session(Session.SESSION_TRANSACTED);
        Queue queue = session.createQueue("failing");
        MessageConsumer consumer = session.createConsumer(queue);
        SluiceAdmin admin = SluiceClient.builder(address()).admin();
        admin.updateQueue("failing", QueueDefinition.empty().maxTries(2));
        send(session(), queue, "dead");
        for (int tries = 0; tries < 2; tries++) {
            next(consumer);
            session.rollback();
        }
        send(session(), queue, "failed");
        next(consumer);
        session.rollback();
        session.close();
    }

    /** Their connection is still open when the broker ends. */
    private void writeWhatEndsWithItsConnection() throws JMSException {
        Session session = connect("&jms.prefetchPolicy.all=0").createSession();
        TemporaryQueue temporary = session.createTemporaryQueue();
        send(session, temporary, "a reply that nobody took");
        Message request = session.createTextMessage("request");
        request.setJMSReplyTo(temporary);
        session.createProducer(session.createQueue("requests")).send(request);

        Topic topic = session.createTopic("passing");
        session.createSharedConsumer(topic, "passing");
        send(session, topic, "missed");
    }
}
