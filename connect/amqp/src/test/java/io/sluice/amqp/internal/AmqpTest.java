package io.sluice.amqp.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.Broker;
import io.sluice.broker.internal.security.Secret;
import io.sluice.broker.internal.security.UsersFile;
import io.sluice.client.QueueDefinition;
import io.sluice.client.SetFilter;
import io.sluice.client.SluiceClient;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.Topic;
import jakarta.jms.TransactionRolledBackException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.UnaryOperator;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is Sluice's own: the other protocols, rights, limits and restarts. */
class AmqpTest extends JmsFixture {
    private final BlockingQueue<io.sluice.client.Message> got = new LinkedBlockingQueue<>();

    @TempDir
    Path folder;

    private Broker broker;

    @Override
    String address() {
        return broker.address();
    }

    private void start(UnaryOperator<Broker.Builder> settings) throws Exception {
        closeAll();
        broker = closeLater(
                settings.apply(Brokers.sluice(folder.resolve("data"))).start());
    }

    private SluiceClient client() {
        return closeLater(SluiceClient.connect(broker.address()));
    }

    @Test
    void aSelectorSeesPropertiesAndThenTheBodyWhoeverHasSentIt() throws Exception {
        start(settings -> settings);
        SluiceClient client = client();
        client.subscribe("t", "n = 2", got::add);
        Session session = session();
        Topic topic = session.createTopic("t");
        MessageConsumer consumer = session.createConsumer(
                topic,
                "n = 2 AND (JMSDeliveryMode = 'PERSISTENT' AND JMSPriority = 4 AND JMSTimestamp > 0 AND JMSMessageID LIKE 'ID:%' AND small < 1.5 OR JMSType = 'car')");
        MessageProducer producer = session.createProducer(topic);
        Message hidden = session.createTextMessage("{\"n\":2}");
        hidden.setStringProperty("n", "2");
        MapMessage map = session.createMapMessage();
        map.setInt("n", 2);
        map.setByteProperty("small", (byte) 1);
        hidden.setShortProperty("small", (short) 1);

        producer.send(hidden);
        producer.send(map);
        client.publish(io.sluice.client.Message.of("t", "{\"n\":2}").withHeader("type", "car"));
        client.publish(io.sluice.client.Message.of("t", new byte[] {-1})
                .withHeader("type", "car")
                .withHeader("n", "2"));

        assertThat(((MapMessage) next(consumer)).getInt("n")).isEqualTo(2);
        Message foreign = next(consumer);
        assertThat(List.of(foreign.getBody(String.class), foreign.getJMSType(), foreign.getJMSDestination()))
                .containsExactly("{\"n\":2}", "car", topic);
        assertThat(next(consumer).getBody(byte[].class)).containsExactly(-1);
        assertThat(got.take().headers()).isEqualTo(Map.of("n", "2", "small", "1"));
        assertThat(got.take().text()).isEqualTo("{\"n\":2}");
    }

    @Test
    void aLinkThatNamesASetIsToldTheIds() throws Exception {
        start(settings -> settings);
        client().admin().putFilter("people", SetFilter.of("ann", "p = 'a'"));
        Session session = session();
        MessageConsumer consumer = session.createConsumer(session.createTopic("t?sluice-set=people"));

        send(session, session.createTopic("t"), "b", "a");

        Message message = next(consumer);
        assertThat(List.of(message.getStringProperty("p"), message.getStringProperty("sluice_matches")))
                .containsExactly("a", "[\"ann\"]");
    }

    @Test
    void requestsAndRepliesCrossToTheNativeClientAndNobodyElseSeesAReply() throws Exception {
        start(settings -> settings);
        SluiceClient client = client();
        client.subscribe("#", "", got::add);
        client.subscribe("native", "", request -> client.send(request.reply("from native")));
        Session session = session();
        Session serving = session();
        serving.createConsumer(serving.createQueue("jms")).setMessageListener(request -> {
            try {
                Message reply = serving.createTextMessage("from JMS");
                reply.setJMSCorrelationID(request.getJMSCorrelationID());
                serving.createProducer(request.getJMSReplyTo()).send(reply);
            } catch (JMSException e) {
                throw new IllegalStateException(e);
            }
        });
        TemporaryQueue replies = session.createTemporaryQueue();
        Message request = session.createTextMessage("?");
        request.setJMSReplyTo(replies);
        request.setJMSCorrelationIDAsBytes(new byte[] {0, -1});

        session.createProducer(session.createTopic("native")).send(request);
        Message reply = next(session.createConsumer(replies));
        assertThat(reply.getJMSCorrelationIDAsBytes()).containsExactly(0, -1);
        assertThat(client.request(
                                io.sluice.client.Message.of("jms", "?").withHeader("correlation-id", "a7"),
                                Duration.ofSeconds(20))
                        .toString())
                .endsWith("{correlation-id=a7} from JMS");

        client.publish("last", "");
        assertThat(List.of(got.take().topic(), got.take().topic(), got.take().topic()))
                .containsExactly("native", "jms", "last");
        assertThatThrownBy(() -> client.subscribe(replies.getQueueName(), "", got::add))
                .hasMessageContaining("another connection's");
        assertThatThrownBy(() -> client.admin().peek(replies.getQueueName(), 0).toList())
                .hasMessageContaining("no queue");
        session.close();
        replies.delete();
        assertThatThrownBy(() -> send(session(), session().createQueue(replies.getQueueName()), "late"))
                .isInstanceOf(InvalidDestinationException.class);
    }

    @Test
    void schedulesOutlastARestartAndNeverReorderAnotherProtocolsQueue() throws Exception {
        start(settings -> settings);
        client().admin().createQueue("managed", QueueDefinition.empty().topic("q"));
        Session session = session();
        MessageProducer producer = session.createProducer(session.createQueue("q"));
        producer.setDeliveryDelay(3_600_000);
        producer.send(session.createTextMessage("later"));
        producer.setDeliveryDelay(0);
        for (int i = 0; i < 1500; i++) {
            producer.send(session.createTextMessage("plain"), DeliveryMode.NON_PERSISTENT, 4, 0);
        }
        producer.send(session.createTextMessage("expired"), DeliveryMode.PERSISTENT, 9, 1);
        producer.send(session.createTextMessage("urgent"), DeliveryMode.PERSISTENT, 5, 0);
        session.createTemporaryQueue();

        start(settings -> settings);

        Session again = session();
        MessageConsumer consumer = again.createConsumer(again.createQueue("q"));
        assertThat(take(consumer, 1501)).startsWith("urgent").containsOnly("urgent", "plain");
        expect(consumer);
        assertThat(take(again.createConsumer(again.createQueue("managed")), 1502))
                .startsWith("later")
                .endsWith("plain", "urgent");
    }

    @Test
    void noLocalExpiryAndAClashOfNamesLoseNothingAndMakeNoDeadLetter() throws Exception {
        start(settings -> settings);
        Session session = connect("&jms.clientID=app").createSession();
        Queue queue = session.createQueue("q");
        MessageConsumer consumer = session.createConsumer(queue, null, true);
        Message brief = session.createTextMessage("brief");
        session.createProducer(queue).send(brief, DeliveryMode.PERSISTENT, 4, 100);
        send(session, queue, "own");
        Thread.sleep(Math.max(0, brief.getJMSExpiration() + 5 - System.currentTimeMillis()));

        expect(consumer, "own");
        assertThat(client().admin().queue("q"))
                .extracting(info -> info.events() + info.deadLetters())
                .isEqualTo(0L);
        session.createDurableConsumer(session.createTopic("t"), "orders").close();
        assertThatThrownBy(() -> session.createConsumer(session.createQueue("app.orders")))
                .hasMessageContaining("in use by the durable subscription");
    }

    @Test
    void aTransactionsLargeMessagesReachASubscriberThatAnswersNone() throws Exception {
        start(settings -> settings);
        Session session = session(Session.SESSION_TRANSACTED);
        Topic topic = session.createTopic("t");
        MessageConsumer consumer = session.createConsumer(topic);
        for (int i = 0; i < 100; i++) {
            session.createProducer(topic).send(session.createTextMessage("x".repeat(20_000)));
        }
        session.commit();
        assertThat(take(consumer, 100)).hasSize(100);
    }

    @Test
    void aMessageThatKeepsFailingBecomesADeadLetterWithItsTypes() throws Exception {
        start(settings -> settings.maxTries(3));
        Session plain = session();
        MessageConsumer letters = plain.createConsumer(plain.createTopic("dead-letter/q"));
        Session session = session(Session.SESSION_TRANSACTED);
        MessageConsumer consumer = session.createConsumer(session.createQueue("q"), "n = 1");
        Message poison = plain.createMessage();
        poison.setIntProperty("n", 1);
        plain.createProducer(plain.createQueue("q")).send(poison);

        for (int i = 0; i < 3; i++) {
            next(consumer);
            session.rollback();
        }

        Message letter = next(letters);
        assertThat(List.of(letter.getObjectProperty("n"), letter.getStringProperty("sluice_tries")))
                .containsExactly(1, "3");
        expect(consumer);
        client().admin().redrive("q");
        assertThat(next(consumer).getJMSMessageID()).isEqualTo(poison.getJMSMessageID());
    }

    @Test
    void whatIsBeyondALimitIsRefusedAndTheConnectionGoesOn() throws Exception {
        start(settings -> settings.maxFrameBytes(64 << 10).maxBacklogBytes(20_000));
        Session session = session();
        Queue queue = session.createQueue("q");
        assertThatThrownBy(() -> send(session, queue, "x".repeat(200_000))).hasMessageContaining("max-frame");
        assertThatThrownBy(() -> send(session, queue, "x".repeat(2000), "x".repeat(4000)))
                .isInstanceOf(ResourceAllocationException.class)
                .hasMessageContaining("max-backlog");
        assertThatThrownBy(() -> session.createConsumer(session.createQueue("a.*")))
                .hasMessageContaining("only a topic takes wildcards");
        assertThatThrownBy(() -> session.createConsumer(queue, "p == 1")).hasMessageContaining("column 3");

        Session transacted = session(Session.SESSION_TRANSACTED);
        MessageConsumer consumer = transacted.createConsumer(queue);
        next(consumer);
        send(transacted, transacted.createQueue("out"), "fits", "x".repeat(6000));
        assertThatThrownBy(transacted::commit).isInstanceOf(TransactionRolledBackException.class);
        assertThat(next(consumer).getJMSRedelivered()).isTrue();
        expect(session.createConsumer(session.createQueue("out")));
    }

    @Test
    void loginsAndRightsHoldOverTlsAndWebSocket() throws Exception {
        String command =
                "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=broker -keyout key.pem -out cert.pem";
        assertThat(new ProcessBuilder(command.split(" ", -1))
                        .directory(folder.toFile())
                        .start()
                        .waitFor())
                .isZero();
        String token = Secret.newToken("ann");
        UsersFile.write(
                folder.resolve("users"),
                List.of(new UsersFile.Account(
                        UsersFile.user("ann", List.of("publish=mine/#", "subscribe=mine/#")), Secret.ofToken(token))));
        start(settings ->
                settings.users(folder.resolve("users")).tls(folder.resolve("cert.pem"), folder.resolve("key.pem")));

        for (String scheme : List.of("amqps", "amqpwss")) {
            JmsConnectionFactory factory = new JmsConnectionFactory(
                    scheme + "://" + address() + "?transport.trustAll=true&transport.verifyHost=false");
            assertThatThrownBy(() -> factory.createConnection("ann", "wrong").start())
                    .isInstanceOf(JMSSecurityException.class);
            assertThatThrownBy(() -> factory.createConnection().start()).isInstanceOf(JMSSecurityException.class);
            Connection connection = closeLater(factory.createConnection("ann", token));
            connection.start();
            Session session = connection.createSession();
            Queue theirs = session.createQueue("theirs");
            assertThatThrownBy(() -> session.createProducer(theirs)).isInstanceOf(JMSSecurityException.class);
            assertThatThrownBy(() -> session.createProducer(null).send(theirs, session.createMessage()))
                    .isInstanceOf(JMSSecurityException.class);
            assertThatThrownBy(() -> session.createConsumer(theirs, "p = 'x'"))
                    .isInstanceOf(JMSSecurityException.class);
            assertThatThrownBy(() -> session.createConsumer(session.createTopic("theirs")))
                    .isInstanceOf(JMSSecurityException.class);
            for (Queue own : List.of(session.createQueue("mine/" + scheme), session.createTemporaryQueue())) {
                send(session, own, "x".repeat(300_000));
                expect(session.createConsumer(own), "x".repeat(300_000));
            }
        }
    }
}
