package io.sluice.peers;

import jakarta.jms.CompletionListener;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntUnaryOperator;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.jspecify.annotations.Nullable;

/** One producer and any number of listeners, through Qpid JMS. Consumer N's selector takes the messages of account N. */
final class JmsProgram implements AutoCloseable {
    private static final int IN_FLIGHT = 2000;
    private static final String BODY = "x".repeat(100);

    private final Connection sending;
    private final Connection receiving;
    private final Session consumers;
    private final Session session;
    private final MessageProducer producer;
    private final Destination destination;
    private final Semaphore unanswered = new Semaphore(IN_FLIGHT);
    private final Semaphore received = new Semaphore(0);
    private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
    private final boolean isStored;

    /** Without {@code isQueue} its consumers subscribe to a topic: durably if messages are stored. */
    JmsProgram(String address, String name, boolean isQueue, boolean isStored) throws JMSException {
        JmsConnectionFactory factory = new JmsConnectionFactory("amqp://" + address);
        this.isStored = isStored;
        sending = factory.createConnection();
        receiving = factory.createConnection();
        receiving.setClientID(name);
        receiving.start();
        session = sending.createSession();
        consumers = receiving.createSession();
        destination = isQueue ? session.createQueue(name) : session.createTopic(name);
        producer = session.createProducer(destination);
        producer.setDeliveryMode(isStored ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT);
    }

    /** With 0, one consumer that has no selector. */
    void listen(int selectors) throws JMSException {
        for (int i = 0; i < Math.max(1, selectors); i++) {
            int account = i;
            String selector = selectors == 0 ? null : "account = 'a" + i + "' AND amount > " + i % 100;
            (isStored && destination instanceof Topic topic
                            ? consumers.createDurableConsumer(topic, "s" + i, selector, false)
                            : consumers.createConsumer(destination, selector))
                    .setMessageListener(message -> onMessage(message, selectors == 0 ? -1 : account));
        }
    }

    /** Returns once the broker has acknowledged them all. Message N is for the account that the function gives. */
    void send(int count, IntUnaryOperator accountOf) throws JMSException, InterruptedException {
        CompletionListener answers = new CompletionListener() {
            @Override
            public void onCompletion(Message message) {
                unanswered.release();
            }

            @Override
            public void onException(Message message, Exception error) {
                failure.set(error);
                unanswered.release();
            }
        };
        for (int i = 0; i < count; i++) {
            Message message = session.createTextMessage(BODY);
            message.setStringProperty("account", "a" + accountOf.applyAsInt(i));
            message.setIntProperty("amount", 100 + i % 1000);
            unanswered.acquire();
            producer.send(message, answers);
        }
        unanswered.acquire(IN_FLIGHT);
        unanswered.release(IN_FLIGHT);
    }

    /** Throws unless exactly that many more have arrived, each at its own consumer. */
    void await(int count) throws InterruptedException {
        if (!received.tryAcquire(count, 10, TimeUnit.MINUTES)
                || received.availablePermits() > 0
                || failure.get() != null) {
            throw new IllegalStateException("the listeners did not get exactly " + count + " messages", failure.get());
        }
    }

    @Override
    public void close() throws JMSException {
        sending.close();
        receiving.close();
    }

    private void onMessage(Message message, int account) {
        try {
            if (account >= 0 && !message.getStringProperty("account").equals("a" + account)) {
                failure.set(new IllegalStateException("a selector has taken another's message"));
            }
        } catch (JMSException e) {
            failure.set(e);
        }
        received.release();
    }
}
