package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.security.Secret;
import io.sluice.broker.internal.security.UsersFile;
import io.sluice.client.ConnectionListener;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;

/** A broker whose users each have a token, and a client of each protocol. The user root is an admin. */
abstract class UsersFixture extends HttpFixture {
    static final int WITH_LOGIN = 0xC0;

    final BlockingQueue<SluiceException> ends = new LinkedBlockingQueue<>();

    private final Map<String, String> tokens = new HashMap<>();

    Path usersFile() {
        return folder.resolve("users");
    }

    /** Each line is a name and its cells, with spaces between. */
    void writeUsers(String... lines) throws IOException {
        UsersFile.write(
                usersFile(),
                Stream.concat(Stream.of("root admin"), Stream.of(lines))
                        .map(line -> List.of(line.split(" ", -1)))
                        .map(cells -> new UsersFile.Account(
                                UsersFile.user(cells.get(0), cells.subList(1, cells.size())),
                                Secret.ofToken(token(cells.get(0)))))
                        .toList());
    }

    void startWith(String... users) throws IOException {
        writeUsers(users);
        startAgain(storing().users(usersFile()));
    }

    void startAgain(Broker.Builder settings) throws IOException {
        if (broker != null) {
            broker.close();
        }
        broker = start(settings);
    }

    void reloadWith(String... users) throws IOException {
        writeUsers(users);
        broker.reload();
    }

    String token(String user) {
        return tokens.computeIfAbsent(user, Secret::newToken);
    }

    /** From now on the user logs in with this. */
    void setToken(String user, String token) {
        tokens.put(user, token);
    }

    String bearer(String user) {
        return "Authorization: Bearer " + token(user);
    }

    Answer callAs(String user, String line) {
        return call(line, "", bearer(user));
    }

    /** The cause of its end goes to {@link #ends}. */
    SluiceClient client(String user) {
        return connect(listened().token(token(user)));
    }

    SluiceClient connect(SluiceClient.Builder settings) {
        return closeLater(settings.reconnect(false)
                .listener(new ConnectionListener() {
                    @Override
                    public void onDisconnected(SluiceException cause) {
                        ends.add(cause);
                    }
                })
                .connect());
    }

    RawText stomp(String user) throws IOException {
        return closeLater(RawText.to(broker)).frame("CONNECT", "accept-version:1.2", "passcode:" + token(user));
    }

    RawMqtt mqtt() throws IOException {
        return closeLater(new RawMqtt(RawText.port(broker), 5));
    }

    RawMqtt mqtt(String user) throws IOException {
        RawMqtt client = mqtt();
        assertThat(connect(client, user, "", 0)).isEqualTo("CONNACK");
        return client;
    }

    String connect(RawMqtt client, String user, String clientId, long expirySeconds) throws IOException {
        return client.connect(WITH_LOGIN, 0, client.with(0x11, expirySeconds), clientId, user, token(user));
    }

    RawText events(String user, String topic) throws IOException {
        RawText stream = open("GET /subscribe?topic=" + topic, bearer(user));
        assertThat(stream.until(": subscribed")).startsWith("HTTP/1.1 200");
        return stream;
    }

    /** For a figure that follows a client's action by a moment. */
    void await(String line, String expected, Object... path) throws InterruptedException {
        for (int tries = 0; tries < 3000 && !callAs("root", line).at(path).equals(expected); tries++) {
            Thread.sleep(10);
        }
        assertThat(callAs("root", line).at(path)).isEqualTo(expected);
    }
}
