package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.client.ConnectionListener;
import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.Subscription;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The Java client against a real broker. */
class ClientTest extends BrokerFixture {
    private final BlockingQueue<Message> got = new LinkedBlockingQueue<>();
    private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    private final ConnectionListener listener = new ConnectionListener() {
        @Override
        public void onDisconnected(SluiceException cause) {
            heard.add("disconnected " + cause.code());
        }

        @Override
        public void onReconnected() {
            heard.add("reconnected");
        }

        @Override
        public void onError(Throwable error) {
            heard.add("error " + error.getMessage());
        }
    };

    private static void assertFails(Runnable call, Code code) {
        assertThatThrownBy(call::run)
                .isInstanceOfSatisfying(
                        SluiceException.class, e -> assertThat(e.code()).isEqualTo(code));
    }

    @Test
    void anyBodyTravelsByteForByteWithItsHeadersAndMark() throws Exception {
        SluiceClient client = connect(start(settings()));
        client.subscribe("#", "kind = 'é' AND x IS NULL", got::add);
        byte[] large = new byte[(8 << 20) - 100];
        new SplittableRandom(1).nextBytes(large);
        for (byte[] body : List.of(
                new byte[0], "not json".getBytes(UTF_8), ("{\"x\":" + "[".repeat(100_000)).getBytes(UTF_8), large)) {
            client.publish(Message.of("a/ü", body).withHeader("kind", "é").asRow());
            Message message = next(got);
            assertThat(Arrays.mismatch(message.body(), body)).isEqualTo(-1);
            assertThat(List.of(message.topic(), message.headers(), message.isRow()))
                    .containsExactly("a/ü", Map.of("kind", "é"), true);
        }
    }

    @Test
    void whatTheBrokerWouldRefuseFailsAloneAndLocally() throws Exception {
        SluiceClient client = connect(start(settings().maxFrameBytes(1024)));
        Subscription subscription = client.subscribe("#", "", got::add);
        assertFails(() -> client.publish(Message.of("t", new byte[1024])), Code.TOO_LARGE);
        assertFails(() -> client.publish("t/+", "{}"), Code.BAD_TOPIC);
        assertFails(() -> subscription.replace("a = 1 OR ".repeat(200) + "b"), Code.TOO_LARGE);
        client.flush();
        assertThat(client.publishAsync(Message.of("", "{}"))).isCompletedExceptionally();
        IntStream.range(0, 100).forEach(i -> client.send(Message.of("t", new byte[400])));
        assertFails(client::flush, Code.BAD_TOPIC);
        subscription.unsubscribe();
        assertThat(got).hasSize(100);
    }

    @Test
    void aBadFilterIsRefusedAndChangesNothing() throws Exception {
        SluiceClient client = connect(start(settings()));
        Subscription subscription = client.subscribe("#", "a = 1", got::add);
        assertThatThrownBy(() -> client.subscribe("#", "a = NULL", got::add))
                .hasMessageContaining("write IS NULL")
                .isInstanceOfSatisfying(
                        SluiceException.class, e -> assertThat(e.column()).isEqualTo(3));
        assertFails(() -> subscription.replace("a ="), Code.BAD_FILTER);
        client.publish("t", "{\"a\":1}");
        assertThat(next(got).subscriptions()).containsExactly(subscription);
    }

    @Test
    void reconnectsSubscribesAgainAndSaysSo() throws Exception {
        Broker first = start(settings());
        SluiceClient client = closeLater(
                SluiceClient.builder(first.address()).listener(listener).connect());
        client.subscribe("#", "a = 1", got::add).replace("a = 2");
        client.subscribe("#", "a = 3", got::add).unsubscribe();
        first.close();
        assertThat(next(heard)).isEqualTo("disconnected SHUTTING_DOWN");
        CompletableFuture<Subscription> whileAway = client.subscribeAsync("#", "a = 4", got::add);
        IntStream.rangeClosed(1, 4).forEach(a -> client.send(Message.of("t", "{\"a\":" + a + "}")));
        start(settings().port(Integer.parseInt(first.address().replaceFirst(".*:", ""))));
        assertThat(next(heard)).isEqualTo("reconnected");
        whileAway.get().unsubscribe();
        assertThat(got).extracting(Message::text).containsExactly("{\"a\":2}", "{\"a\":4}");
    }

    @Test
    void closingTheBrokerDeliversWhatItAcknowledged() throws Exception {
        Broker broker = start(settings());
        closeLater(SluiceClient.builder(broker.address())
                        .listener(listener)
                        .reconnect(false)
                        .connect())
                .subscribe("#", "", got::add);
        SluiceClient publisher = connect(broker);
        IntStream.range(0, 50_000).forEach(i -> publisher.send(Message.of("t", new byte[100])));
        publisher.flush();
        broker.close();
        assertThat(next(heard)).isEqualTo("disconnected SHUTTING_DOWN");
        assertThat(got).hasSize(50_000);
        assertThat(broker.stopped()).isCompleted();
        assertFails(() -> publisher.publish("t", ""), Code.SHUTTING_DOWN);
    }

    @Test
    void handlersMayThrowAndMayCallTheClient() throws Exception {
        SluiceClient client = closeLater(SluiceClient.builder(start(settings()).address())
                .listener(listener)
                .connect());
        client.subscribe("out", "", got::add);
        client.subscribe("in", "", message -> {
            client.publish("out", message.text());
            message.subscriptions().get(0).unsubscribe();
            throw new IllegalStateException("from a handler");
        });
        IntStream.range(0, 3).forEach(i -> client.send(Message.of("in", "" + i)));
        assertThat(next(heard)).isEqualTo("error from a handler");
        client.publish("out", "end");
        assertThat(List.of(next(got).text(), next(got).text())).containsExactly("0", "end");
    }

    @Test
    void aBrokerThatFallsSilentIsNoticed() throws Exception {
        ServerSocket fake = closeLater(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        CompletableFuture<SluiceClient> connecting =
                CompletableFuture.supplyAsync(() -> SluiceClient.builder("127.0.0.1:" + fake.getLocalPort())
                        .reconnect(false)
                        .connect());
        closeLater(fake.accept()).getOutputStream().write(RawClient.frame(2, 1, 100, 1024, 1000, 1000, 1000));
        SluiceClient client = closeLater(connecting.get());
        client.publishAsync(Message.of("t", "")).cancel(false);
        assertThatThrownBy(() -> client.publish("t", "")).hasMessage("the broker has missed 3 heart-beats");
        assertFails(client::flush, Code.TIMEOUT);
    }

    @Test
    void whatIsNoBrokerIsOneClearLine() throws Exception {
        ServerSocket other = closeLater(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        String address = "127.0.0.1:" + other.getLocalPort();
        CompletableFuture<SluiceClient> connecting = CompletableFuture.supplyAsync(() -> SluiceClient.connect(address));
        closeLater(other.accept()).getOutputStream().write("HTTP/1.1 400 Bad Request\r\n".getBytes(UTF_8));
        assertThatThrownBy(connecting::get)
                .hasRootCauseMessage("cannot connect to " + address + ": what answers there is not a Sluice broker");
        other.close();
        assertThatThrownBy(() -> SluiceClient.connect(address))
                .hasMessage("cannot connect to " + address + ": Connection refused");
    }

    @Test
    void aHandlerMayUnsubscribeWhileAnotherThreadDoes() throws Exception {
        SluiceClient client = closeLater(SluiceClient.builder(start(settings()).address())
                .timeout(Duration.ofSeconds(20))
                .connect());
        CompletableFuture<Void> asked = new CompletableFuture<>();
        Subscription subscription = client.subscribe("#", "", message -> {
            asked.join();
            message.subscriptions().get(0).unsubscribe();
            got.add(message);
        });
        client.publish("t", "");
        CompletableFuture<Void> ended = subscription.unsubscribeAsync();
        asked.complete(null);
        ended.get();
        assertThat(got).hasSize(1);
    }

    @Test
    void aHandlerWhoseAnswerIsOutOfReachIsToldSo() throws Exception {
        Broker broker = start(settings().subscriberBufferBytes(1L << 30).totalBufferBytes(1L << 30));
        SluiceClient relay = closeLater(
                SluiceClient.builder(broker.address()).listener(listener).connect());
        CompletableFuture<Void> flooded = new CompletableFuture<>();
        relay.subscribe("in", "", message -> {
            flooded.join();
            relay.publish("out", "");
        });
        SluiceClient publisher = connect(broker);
        IntStream.range(0, 90).forEach(i -> publisher.publish(Message.of("in", new byte[1 << 20])));
        flooded.complete(null);
        assertThat(heard.poll(30, TimeUnit.SECONDS)).contains("through a second client");
    }
}
