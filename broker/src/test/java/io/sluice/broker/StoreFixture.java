package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.client.ConnectionListener;
import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.Subscription;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;

/** A broker with a data folder, which can be restarted on the same port. */
abstract class StoreFixture extends BrokerFixture {
    final BlockingQueue<Message> got = new LinkedBlockingQueue<>();
    final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

    @TempDir
    Path folder;

    Broker broker;

    Path data() {
        return folder.resolve("data");
    }

    Broker.Builder storing() {
        return settings().data(data());
    }

    /** Returns a client of the new broker. */
    SluiceClient restart(Broker.Builder settings) throws IOException {
        if (broker != null) {
            broker.close();
            settings.port(Integer.parseInt(broker.address().replaceFirst(".*:", "")));
        }
        broker = start(settings);
        return client();
    }

    SluiceClient client() {
        return closeLater(listened().reconnect(false).connect());
    }

    SluiceClient.Builder listened() {
        return SluiceClient.builder(broker.address()).listener(new ConnectionListener() {
            @Override
            public void onDisconnected(SluiceException cause) {}

            @Override
            public void onReconnected() {}

            @Override
            public void onMissed(long events) {
                heard.add("missed " + events);
            }

            @Override
            public void onHistoryExpired() {
                heard.add("expired");
            }

            @Override
            public void onError(Throwable error) {
                heard.add(error.getMessage());
            }
        });
    }

    /** Publishes {"n":from} and so on, up to and without {@code end}. */
    static void publish(SluiceClient client, String topic, int from, int end) {
        IntStream.range(from, end).forEach(n -> client.send(Message.of(topic, "{\"n\":" + n + "}")));
        client.flush();
    }

    static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.toList()) {
                Files.copy(file, to.resolve(from.relativize(file)));
            }
        }
    }

    static int number(Message message) {
        return Integer.parseInt(message.text().replaceFirst("(?s).*\"n\":(-?[0-9]+).*", "$1"));
    }

    static List<Integer> range(int from, int end) {
        return IntStream.range(from, end).boxed().toList();
    }

    List<Message> take(int count) throws InterruptedException {
        List<Message> messages = new ArrayList<>();
        while (messages.size() < count) {
            messages.add(next(got));
        }
        return messages;
    }

    List<Integer> takeNumbers(int count) throws InterruptedException {
        return take(count).stream().map(StoreFixture::number).toList();
    }

    /** Takes and acknowledges that many of the subscription's events, checks that no more are waiting, and ends it. */
    List<Message> drain(SluiceClient client, Subscription subscription, int count) throws InterruptedException {
        List<Message> messages = take(count);
        catchUp(client);
        subscription.unsubscribe();
        assertThat(got).isEmpty();
        return messages;
    }

    /** Returns once the handlers have had what the broker had sent by now. Twice, since stored events follow a turn's answers. */
    static void catchUp(SluiceClient client) {
        client.subscribe("none", "", message -> {}).unsubscribe();
        assertRefused(() -> client.deleteSubscription("none"), Code.NOT_FOUND, "");
        assertRefused(() -> client.deleteSubscription("none"), Code.NOT_FOUND, "");
        client.subscribe("none", "", message -> {}).unsubscribe();
    }

    static void assertRefused(Runnable call, Code code, String reason) {
        assertThatThrownBy(call::run)
                .hasMessageContaining(reason)
                .isInstanceOfSatisfying(
                        SluiceException.class, e -> assertThat(e.code()).isEqualTo(code));
    }
}
