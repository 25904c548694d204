package io.sluice.amqp.internal;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.AfterEach;

/** A JMS client of some broker. Each test has destinations of its own. */
abstract class JmsFixture {
    private static final long PATIENCE_MILLIS = 20_000;

    final String name = "n" + UUID.randomUUID().toString().replace("-", "");

    private final ArrayDeque<AutoCloseable> opened = new ArrayDeque<>();

    /** HOST:PORT. */
    abstract String address();

    @AfterEach
    void closeAll() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        opened.push(resource);
        return resource;
    }

    JmsConnectionFactory factory(String options) {
        return new JmsConnectionFactory("amqp://" + address() + "?jms.validateSelector=false" + options);
    }

    Connection connect(String options) throws JMSException {
        Connection connection = closeLater(factory(options).createConnection());
        connection.start();
        return connection;
    }

    Session session() throws JMSException {
        return session(Session.AUTO_ACKNOWLEDGE);
    }

    Session session(int mode) throws JMSException {
        return connect("").createSession(mode);
    }

    /** Each text is also the property p. */
    static void send(Session session, Destination to, String... texts) throws JMSException {
        try (MessageProducer producer = session.createProducer(to)) {
            for (String text : texts) {
                TextMessage message = session.createTextMessage(text);
                message.setStringProperty("p", text);
                producer.send(message);
            }
        }
    }

    static Message next(MessageConsumer consumer) throws JMSException {
        Message message = consumer.receive(PATIENCE_MILLIS);
        assertThat(message).as("the next message").isNotNull();
        return message;
    }

    static List<String> take(MessageConsumer consumer, int count) throws JMSException {
        List<String> texts = new ArrayList<>();
        while (texts.size() < count) {
            texts.add(next(consumer).getBody(String.class));
        }
        return texts;
    }

    /** Exactly these, and then the broker says that it has no more. */
    static void expect(MessageConsumer consumer, String... texts) throws JMSException {
        assertThat(take(consumer, texts.length)).containsExactly(texts);
        assertThat(consumer.receiveNoWait()).isNull();
    }

    static List<String> browse(QueueBrowser browser) throws JMSException {
        List<String> texts = new ArrayList<>();
        for (var all = browser.getEnumeration(); all.hasMoreElements(); ) {
            texts.add(((Message) all.nextElement()).getBody(String.class));
        }
        return texts;
    }
}
