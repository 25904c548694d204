package io.sluice.broker;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.Receiver.Request;
import io.sluice.broker.internal.security.Secret;
import io.sluice.broker.internal.security.UsersFile;
import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** When a webhook posts, and what it makes of each way in which an endpoint can fail. */
@Tag("slow")
class WebhookDeliveryTest extends WebhookFixture {
    private static final Logger LOG = Logger.getLogger("io.sluice.broker");

    private List<String> watchLog() {
        List<String> lines = new CopyOnWriteArrayList<>();
        Handler handler = new Handler() {
            @Override
            public void publish(LogRecord record) {
                lines.add(new SimpleFormatter().formatMessage(record));
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
        LOG.addHandler(handler);
        closeLater(() -> LOG.removeHandler(handler));
        return lines;
    }

    private String nextDeadLettersReason() throws InterruptedException {
        Message letter = next(got);
        assertThat(letter.toString()).doesNotContainIgnoringCase("hush");
        return letter.headers().get("sluice-reason");
    }

    @Test
    void aGroupPostsFourAtATime() throws Exception {
        create("q", receiver.url("/"), "");
        publish(client, "q", 0, 6);
        List<Request> first = receiver.take(4);
        assertThat(await("/queues/q", "'events':6")).contains("\"in_flight\":4");
        first.get(2).answer(200);
        assertThat(receiver.next().body()).isEqualTo("{\"n\":4}");
    }

    @Test
    void anExclusiveQueueKeepsItsOrderThroughRetries() throws Exception {
        create("q", receiver.url("/"), "'exclusive':true,'retry':'10ms..10ms'");
        publish(client, "q", 0, 3);
        for (int n = 0; n < 3; n++) {
            assertThat(receiver.next().answer(503).body()).isEqualTo("{\"n\":" + n + "}");
            assertThat(receiver.next().answer(202).body()).isEqualTo("{\"n\":" + n + "}");
        }
        await("/queues/q", "'events':0");
    }

    @Test
    void eachFailureEndsInADeadLetterThatSaysWhyAndShowsNoSecret() throws Exception {
        List<String> log = watchLog();
        watchDeadLetters();
        create("q", "http://me:hush@" + receiver.host() + "/hush?hush", "'secret':'hush','max_tries':1");
        publish(client, "q", 0, 1);
        receiver.next().answer(307, "Location: " + receiver.url("/moved"));
        assertThat(nextDeadLettersReason()).isEqualTo("HTTP 307, and redirects are not followed");
        publish(client, "q", 1, 2);
        assertThat(receiver.next().answer(401, "WWW-Authenticate: Basic").body())
                .isEqualTo("{\"n\":1}");
        assertThat(nextDeadLettersReason()).isEqualTo("HTTP 401");
        publish(client, "q", 2, 3);
        receiver.next().write("POST /hush\r\n\r\n");
        assertThat(nextDeadLettersReason()).isEqualTo("the answer is not valid HTTP");

        call("POST", "/queues/q/redrive", "");
        for (int i = 0; i < 3; i++) {
            receiver.next().answer(200, "Connection: close");
        }
        await("/queues/q", "'events':0");
        receiver.close();
        publish(client, "q", 3, 4);
        assertThat(nextDeadLettersReason()).isEqualTo("cannot connect");

        assertThat(log).anyMatch(line -> line.contains("'q' posts to " + receiver.url("") + ", and a post failed"));
        assertThat(log + await("/metrics", "{outcome='unreachable'} 2") + await("/queues", "cannot connect"))
                .contains("{outcome=\"rejected\"} 2")
                .doesNotContainIgnoringCase("hush");
    }

    @Test
    void aPooledConnectionThatTheEndpointClosesCostsNoTry() throws Exception {
        watchDeadLetters();
        create("q", receiver.url("/"), "'exclusive':true,'max_tries':1");
        publish(client, "q", 0, 3);
        receiver.next().socket().close();
        assertThat(nextDeadLettersReason()).isEqualTo("the connection ended without an answer");
        assertThat(receiver.next().answer(200).body()).isEqualTo("{\"n\":1}");
        Request cutOff = receiver.next();
        cutOff.socket().close();
        assertThat(receiver.next().answer(200).id()).isEqualTo(cutOff.id());
        await("/metrics", "{outcome='delivered'} 2");
        assertThat(got).isEmpty();
    }

    @Test
    void aWebhookHasItsOwnersRightsAndWaitsOnceItsOwnerIsGone() throws Exception {
        List<String> log = watchLog();
        Secret password = Secret.of("password");
        UsersFile.Account root = new UsersFile.Account(UsersFile.user("root", List.of(), List.of(), true), password);
        UsersFile.Account ann =
                new UsersFile.Account(UsersFile.user("ann", List.of(), List.of("a/#"), false), password);
        restartWith(root, ann);
        loggedIn("ann").admin().createQueue("q", QueueDefinition.empty().post(URI.create(receiver.url("/"))));
        SluiceClient publisher = closeLater(loggedIn("root").reconnect(false).connect());
        publisher.publish("b", "{}");
        publisher.publish("a", "{}");
        assertThat(receiver.next().headers()).containsEntry("sluice-topic", "a");

        restartWith(root);
        while (log.stream().noneMatch(line -> line.contains("its events wait"))) {
            Thread.sleep(10);
        }
        assertThat(loggedIn("root").admin().queue("q").events()).isEqualTo(1);
        assertThat(receiver.requests).isEmpty();
    }

    private void restartWith(UsersFile.Account... accounts) throws IOException {
        broker.close();
        UsersFile.write(folder.resolve("users"), List.of(accounts));
        broker = start(posting().users(folder.resolve("users")));
    }

    private SluiceClient.Builder loggedIn(String user) {
        return SluiceClient.builder(broker.address()).login(user, "password");
    }

    @Test
    void aPostWithNoAnswerIsClosedAfterTheAckTimeout() throws Exception {
        watchDeadLetters();
        create("q", receiver.url("/"), "'ack_timeout':2,'max_tries':1");
        publish(client, "q", 0, 1);
        receiver.next().write("HTTP/1.1 200 OK\r\n").closed().get();
        assertThat(nextDeadLettersReason()).isEqualTo("no answer within 2 s");
    }

    @Test
    void theStatusCountsThoughTheReplyNeverEnds() throws Exception {
        create("q", receiver.url("/"), "'ack_timeout':300");
        publish(client, "q", 0, 2);
        String head = "HTTP/1.1 200 OK\r\nContent-Length: 1000000000000\r\n\r\n";
        Request silent = receiver.next().write(head);
        Request endless = receiver.next().write(head);
        assertThatThrownBy(() -> {
                    for (int i = 0; i < 1000; i++) {
                        endless.write("x".repeat(64 << 10));
                    }
                })
                .isInstanceOf(IOException.class);
        silent.closed().get();
        await("/queues/q", "'events':0");
    }

    @Test
    void retryAfterHoldsTheWholeQueueAndNoOther() throws Exception {
        create("q", receiver.url("/q"), "'retry':'10ms..10ms'");
        create("other", receiver.url("/other"), "");
        publish(client, "q", 0, 1);
        receiver.next().answer(429, "Retry-After: 1");
        receiver.next().answer(503, "Retry-After: Fri, 31 Dec 9999 23:59:59 GMT");
        await("/queues/q", "HTTP 503");
        publish(client, "q", 1, 3);
        publish(client, "other", 0, 1);
        assertThat(receiver.next().answer(200).line()).contains("/other");
        assertThat(await("/queues/q", "'events':3")).contains("\"in_flight\":0");
        assertThat(receiver.requests).isEmpty();
    }

    @Test
    void hangingEndpointsHoldNoOtherQueueOnTheirHost() throws Exception {
        for (int i = 0; i < 10; i++) {
            call("PUT", "/queues/h" + i, "{'ack_timeout':300,'post':'" + receiver.url("/hang") + "'}");
        }
        publish(client, "any", 0, 10);
        assertThat(receiver.take(40)).hasSize(40);
        create("q", receiver.url("/q"), "");
        publish(client, "q", 0, 50);
        for (int i = 0; i < 50; i++) {
            assertThat(receiver.next().answer(200).line()).contains("/q");
        }
    }

    @Test
    void endpointsThatKeepLargeEventsDoNotFillTheBuffers() throws Exception {
        client = restart(posting().maxFrameBytes(32 << 20).totalBufferBytes(20 << 20));
        closeLater(receiver);
        create("hang", receiver.url("/hang"), "'ack_timeout':300");
        create("deaf", receiver.url("/deaf"), "'ack_timeout':300");
        create("q", receiver.url("/q"), "");
        for (String topic : List.of("hang", "hang", "deaf")) {
            client.publish(Message.of(topic, new byte[24 << 20]));
            assertThat(receiver.next().line()).contains(topic);
        }
        publish(client, "q", 0, 1);
        assertThat(receiver.next().answer(200).line()).contains("/q");
        await("/queues/deaf", "stopped reading while the broker was short of memory");
        await("/queues/hang", "'in_flight':2");
    }

    @Test
    void eventsWaitWhileTheirHostIsNotAllowed() throws Exception {
        List<String> log = watchLog();
        create("q", receiver.url("/hush"), "'max_tries':1");
        client = restart(storing());
        publish(client, "q", 0, 1);
        assertThat(await("/queues/q", "--allow-post")).contains("\"events\":1", "\"consumers\":0");
        client = restart(posting());
        assertThat(log).anyMatch(line -> line.contains("--allow-post")).noneMatch(line -> line.contains("hush"));
        assertThat(receiver.next().answer(200).body()).isEqualTo("{\"n\":0}");
    }

    @Test
    void aChangedQueuePostsToItsNewUrlAndADeletedOneStops() throws Exception {
        create("q", receiver.url("/old"), "'ack_timeout':300,'retry':'10ms..10ms'");
        publish(client, "q", 0, 1);
        Request old = receiver.next();
        call("PATCH", "/queues/q", "{'post':'" + receiver.url("/new") + "'}");
        old.answer(410);
        Request moved = receiver.next();
        assertThat(moved.line()).contains("/new");
        assertThat(moved.id()).isEqualTo(old.id());

        call("PATCH", "/queues/q", "{'post':null}");
        moved.closed().get();
        assertThat(await("/queues/q", "'consumers':0")).contains("\"events\":1");

        call("PATCH", "/queues/q", "{'post':'" + receiver.url("/again") + "'}");
        Request again = receiver.next();
        call("DELETE", "/queues/q", "");
        again.closed().get();
    }

    @Test
    void itHasThreadsOnlyFromTheFirstWebhookUntilTheBrokerStops() throws Exception {
        Set<Thread> before = webhookThreads();
        call("PUT", "/queues/plain", "{}");
        publish(client, "any", 0, 1);
        assertThat(before).containsAll(webhookThreads());

        create("q", receiver.url("/"), "'max_tries':1");
        publish(client, "q", 0, 1);
        Request unanswered = receiver.next();
        Set<Thread> started = webhookThreads();
        started.removeAll(before);
        assertThat(started).anyMatch(thread -> thread.getName().endsWith("SelectorManager"));
        client = restart(posting());
        unanswered.closed().get();
        for (Thread thread : started) {
            thread.join(20_000);
        }
        assertThat(started).noneMatch(Thread::isAlive);
        // Being cut short took none of its tries.
        assertThat(receiver.next().answer(200).id()).isEqualTo(unanswered.id());
    }

    private static Set<Thread> webhookThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("sluice-(webhooks|post).*|.*SelectorManager"))
                .collect(toSet());
    }
}
