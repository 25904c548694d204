package io.sluice.amqp.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;

/** What a JMS application relies on. It runs on Sluice and on Artemis. */
abstract class JmsScenarios extends JmsFixture {
    @Test
    void allFiveBodiesAndTypedPropertiesArriveUnchanged() throws Exception {
        Session session = session();
        Queue queue = session.createQueue(name);
        byte[] large = new byte[700_000];
        new Random(1).nextBytes(large);
        Map<String, Object> values =
                Map.of("z", true, "b", (byte) 1, "s", (short) 2, "i", 3, "l", 4L, "f", 5.5f, "d", 6.5, "t", "é😀");
        TextMessage text = session.createTextMessage("é😀");
        MapMessage map = session.createMapMessage();
        StreamMessage stream = session.createStreamMessage();
        BytesMessage bytes = session.createBytesMessage();
        for (var each : values.entrySet()) {
            text.setObjectProperty(each.getKey(), each.getValue());
            map.setObject(each.getKey(), each.getValue());
            stream.writeObject(each.getValue());
        }
        text.setJMSType("car");
        text.setJMSCorrelationID("a7");
        text.setJMSReplyTo(session.createTopic("answers"));
        bytes.writeBytes(large);
        MessageProducer producer = session.createProducer(queue);
        for (Message message : List.of(
                text,
                map,
                stream,
                bytes,
                session.createObjectMessage(new ArrayList<>(List.of(1, 2))),
                session.createMessage(),
                session.createTextMessage())) {
            producer.send(message);
        }

        MessageConsumer consumer = session.createConsumer(queue);
        Message first = next(consumer);
        assertThat(List.of(
                        first.getBody(String.class),
                        first.getJMSType(),
                        first.getJMSCorrelationID(),
                        first.getJMSMessageID(),
                        first.getJMSTimestamp(),
                        first.getJMSDestination(),
                        first.getJMSReplyTo(),
                        first.getJMSDeliveryMode(),
                        first.getJMSRedelivered()))
                .containsExactly(
                        "é😀",
                        "car",
                        "a7",
                        text.getJMSMessageID(),
                        text.getJMSTimestamp(),
                        queue,
                        text.getJMSReplyTo(),
                        DeliveryMode.PERSISTENT,
                        false);
        assertThat((Object) next(consumer).getBody(Map.class)).isEqualTo(values);
        StreamMessage streamed = (StreamMessage) next(consumer);
        for (var each : values.entrySet()) {
            assertThat(first.getObjectProperty(each.getKey())).isEqualTo(each.getValue());
            assertThat(streamed.readObject()).isEqualTo(each.getValue());
        }
        assertThat(Arrays.equals(next(consumer).getBody(byte[].class), large)).isTrue();
        assertThat(((ObjectMessage) next(consumer)).getObject()).isEqualTo(List.of(1, 2));
        assertThat(next(consumer)).isNotInstanceOfAny(TextMessage.class, BytesMessage.class);
        assertThat(((TextMessage) next(consumer)).getText()).isNull();
    }

    @Test
    void eachSubscriberOfATopicGetsWhatItsSelectorTakes() throws Exception {
        Session session = session();
        Topic topic = session.createTopic(name + ".eu");
        MessageConsumer all = session.createConsumer(topic);
        MessageConsumer some = session.createConsumer(topic, "p IN ('a', 'c') AND JMSType IS NULL");
        MessageConsumer foreign = session.createConsumer(topic, null, true);
        MessageConsumer wildcard = session.createConsumer(session.createTopic(name + ".*"));

        send(session, topic, "a", "b");
        send(session(), topic, "c");

        expect(all, "a", "b", "c");
        expect(some, "a", "c");
        expect(foreign, "c");
        expect(wildcard, "a", "b", "c");
        assertThatThrownBy(() -> session.createConsumer(topic, "p = = 1")).isInstanceOf(JMSException.class);
    }

    @Test
    void eachConsumerOfAQueueHasItsOwnSelectorAndTheRestWaits() throws Exception {
        Session session = session();
        Queue queue = session.createQueue(name);
        send(session, queue, "a1", "b1", "c1");
        MessageConsumer a = session.createConsumer(queue, "p LIKE 'a%'");
        MessageConsumer b = session.createConsumer(queue, "p LIKE 'b%'");
        send(session, queue, "c2", "b2", "a2");

        expect(a, "a1", "a2");
        expect(b, "b1", "b2");
        assertThat(browse(session.createBrowser(queue))).containsExactly("c1", "c2");
        assertThat(browse(session.createBrowser(queue, "p = 'c2'"))).containsExactly("c2");
        expect(session.createConsumer(queue), "c1", "c2");
    }

    @Test
    void consumersShareAQueueAndWhatOneHasOnlyPrefetchedIsNotRedelivered() throws Exception {
        Session session = session();
        Queue queue = session.createQueue(name);
        send(session, queue, "1", "2", "3");
        try (MessageConsumer first = session.createConsumer(queue)) {
            assertThat(take(first, 1)).containsExactly("1");
        }
        Session pulling = connect("&jms.prefetchPolicy.all=0").createSession();
        MessageConsumer one = pulling.createConsumer(queue);
        MessageConsumer other = pulling.createConsumer(queue);

        Message second = next(other);
        assertThat(List.of(second.getBody(String.class), second.getJMSRedelivered()))
                .containsExactly("2", false);
        expect(one, "3");
    }

    @ParameterizedTest
    @ValueSource(ints = {Session.AUTO_ACKNOWLEDGE, Session.CLIENT_ACKNOWLEDGE, Session.DUPS_OK_ACKNOWLEDGE})
    void whatIsAcknowledgedIsGone(int mode) throws Exception {
        Connection connection = connect("");
        Session session = connection.createSession(mode);
        Queue queue = session.createQueue(name);
        send(session, queue, "1", "2");
        MessageConsumer consumer = session.createConsumer(queue);
        next(consumer);
        next(consumer).acknowledge();
        connection.close();

        expect(session().createConsumer(queue));
    }

    @Test
    void whatIsNotAcknowledgedComesAgainInOrder() throws Exception {
        Session session = session(Session.CLIENT_ACKNOWLEDGE);
        Queue queue = session.createQueue(name);
        send(session, queue, "1", "2", "3");
        MessageConsumer consumer = session.createConsumer(queue);
        take(consumer, 2);
        session.recover();
        assertThat(next(consumer).getJMSRedelivered()).isTrue();
        session.close();

        MessageConsumer later = session().createConsumer(queue);
        Message again = next(later);
        assertThat(List.of(again.getBody(String.class), again.getJMSRedelivered()))
                .containsExactly("1", true);
        expect(later, "2", "3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"queue", "selector", "topic"})
    void aTransactionSendsAndAcknowledgesAllOrNothing(String kind) throws Exception {
        Session plain = session();
        Session session = session(Session.SESSION_TRANSACTED);
        Destination in = kind.equals("topic") ? session.createTopic(name) : session.createQueue(name);
        Queue out = session.createQueue(name + "-out");
        MessageConsumer consumer = session.createConsumer(in, kind.equals("selector") ? "p <> ''" : null);
        MessageConsumer results = plain.createConsumer(out);
        send(plain, in, "1", "2", "3");

        assertThat(take(consumer, 2)).containsExactly("1", "2");
        send(session, out, "lost");
        session.rollback();
        Message again = next(consumer);
        assertThat(List.of(again.getBody(String.class), again.getIntProperty("JMSXDeliveryCount")))
                .containsExactly("1", 2);
        assertThat(take(consumer, 2)).containsExactly("2", "3");
        send(session, out, "x", "y");
        expect(results);
        session.commit();

        expect(results, "x", "y");
        session.rollback();
        expect(consumer);
    }

    @Test
    void aDurableSubscriptionKeepsMessagesUntilItIsChangedOrDeleted() throws Exception {
        Session sender = session();
        Topic topic = sender.createTopic(name);
        String client = "&jms.clientID=" + name;
        try (Connection first = connect(client)) {
            first.createSession().createDurableConsumer(topic, "d", "p <> 'b'", false);
            assertThatThrownBy(() -> connect(client)).isInstanceOf(InvalidClientIDException.class);
        }
        send(sender, topic, "a", "b", "c");

        Session session = connect(client).createSession();
        try (MessageConsumer consumer = session.createDurableConsumer(topic, "d", "p <> 'b'", false)) {
            expect(consumer, "a", "c");
        }
        send(sender, topic, "old");
        try (MessageConsumer changed = session.createDurableConsumer(topic, "d", "p <> 'z'", false)) {
            expect(changed);
        }
        send(sender, topic, "deleted");
        session.unsubscribe("d");

        assertThatThrownBy(() -> session.unsubscribe("d")).isInstanceOf(InvalidDestinationException.class);
        expect(session.createDurableConsumer(topic, "d", "p <> 'z'", false));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSharedSubscriptionGivesEachMessageToOneConsumer(boolean isDurable) throws Exception {
        Callable<MessageConsumer> join = () -> {
            Session own = connect("&jms.prefetchPolicy.all=0").createSession();
            return isDurable
                    ? own.createSharedDurableConsumer(own.createTopic(name), name)
                    : own.createSharedConsumer(own.createTopic(name), name);
        };
        Session session = session();
        Topic topic = session.createTopic(name);
        try (MessageConsumer one = join.call();
                MessageConsumer other = join.call()) {
            send(session, topic, "1", "2");
            assertThat(take(one, 1)).containsExactly("1");
            expect(other, "2");
        }
        send(session, topic, "meanwhile");

        try (MessageConsumer later = join.call()) {
            expect(later, isDurable ? new String[] {"meanwhile"} : new String[0]);
        }
        if (isDurable) {
            session.unsubscribe(name);
        }
    }

    @Test
    void urgentMessagesGoFirstExpiredOnesNeverAndDelayedOnesLater() throws Exception {
        Session session = session();
        Queue queue = session.createQueue(name);
        MessageProducer producer = session.createProducer(null);
        producer.setDeliveryDelay(1500);
        Message delayed = session.createTextMessage("delayed");
        producer.send(queue, delayed, DeliveryMode.PERSISTENT, 9, 0);
        producer.setDeliveryDelay(0);
        producer.send(queue, session.createTextMessage("expired"), DeliveryMode.PERSISTENT, 4, 1);
        for (int priority : new int[] {1, 4, 8, 4}) {
            producer.send(queue, session.createTextMessage("" + priority), DeliveryMode.PERSISTENT, priority, 0);
        }

        MessageConsumer consumer =
                connect("&jms.localMessageExpiry=false").createSession().createConsumer(queue);

        // On a slow machine the delay may have passed by now, and then that one is first.
        List<String> got = take(consumer, 5);
        assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(delayed.getJMSDeliveryTime());
        assertThat(got)
                .contains("delayed")
                .filteredOn(text -> !text.equals("delayed"))
                .containsExactly("8", "4", "4", "1");
        expect(consumer);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aReplyReachesATemporaryDestinationUntilThatIsDeleted(boolean isQueue) throws Exception {
        Session asking = session();
        Session answering = session();
        Destination temporary = isQueue ? asking.createTemporaryQueue() : asking.createTemporaryTopic();
        MessageConsumer replies = asking.createConsumer(temporary, "p = 'answer'");
        Message request = asking.createTextMessage("question");
        request.setJMSReplyTo(temporary);
        asking.createProducer(asking.createQueue(name)).send(request);

        Destination replyTo =
                next(answering.createConsumer(answering.createQueue(name))).getJMSReplyTo();
        send(answering, replyTo, "other", "answer");

        expect(replies, "answer");
        assertThatThrownBy(() -> answering.createConsumer(replyTo)).isInstanceOf(JMSException.class);
        replies.close();
        if (temporary instanceof TemporaryQueue queue) {
            queue.delete();
        } else {
            ((TemporaryTopic) temporary).delete();
        }
    }

    @Test
    void springsTemplateAndListenerContainerWork() throws Exception {
        CachingConnectionFactory cached = new CachingConnectionFactory(factory(""));
        closeLater((AutoCloseable) cached::destroy);
        AtomicInteger tries = new AtomicInteger();
        DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
        container.setConnectionFactory(factory(""));
        container.setDestinationName(name);
        container.setSessionTransacted(true);
        container.setConcurrency("2");
        container.setReceiveTimeout(100);
        container.setErrorHandler(expected -> {});
        container.setMessageListener((SessionAwareMessageListener<TextMessage>) (request, session) -> {
            if (tries.incrementAndGet() == 1) {
                throw new IllegalStateException("the first try fails");
            }
            send(session, request.getJMSReplyTo(), request.getText() + request.getIntProperty("JMSXDeliveryCount"));
        });
        container.afterPropertiesSet();
        container.start();
        closeLater((AutoCloseable) container::destroy);
        JmsTemplate template = new JmsTemplate(cached);
        template.setReceiveTimeout(20_000);

        assertThat(template.sendAndReceive(name, session -> session.createTextMessage("try "))
                        .getBody(String.class))
                .isEqualTo("try 2");
        template.convertAndSend(name + "-maps", Map.of("n", 1));
        assertThat(template.receiveSelectedAndConvert(name + "-maps", "JMSType IS NULL"))
                .isEqualTo(Map.of("n", 1));
    }
}
