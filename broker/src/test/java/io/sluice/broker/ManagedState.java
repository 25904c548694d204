package io.sluice.broker;

import static io.sluice.broker.StoredState.CENTURY;
import static io.sluice.broker.StoredState.USERS;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.Payload;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.jwk.OctetSequenceKey;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** The values and the brokers that {@link ManagedStateWriter} and {@link ManagedStateTest} share. */
abstract class ManagedState extends StoreFixture {
    // The folder has these in its URLs. They are below the ports that the system hands out.
    static final int PEER_PORT = 17_373;
    static final int RECEIVER_PORT = 17_374;

    /** The longest time that a queue's setting may have. */
    static final Duration DECADE = Duration.ofDays(3650);

    static final Instant FAR_AWAY = Instant.parse("2130-01-01T00:00:00Z");

    /** Ids whose match list is longer than the 96 bytes that fit into a reference. */
    static final List<String> MANY =
            IntStream.range(10, 30).mapToObj(i -> "one-of-many-" + i).toList();

    /** So many queues that an event for all of them goes through the fan-out journal. */
    static final int WIDE = 66;

    /** Another broker's batch. It ends at the position 5-7, and has one event: the topic t, no headers, and the body 1. */
    static final String BATCH = new String(new byte[] {5, 7, 0, 0, 0, 1, 't', 0, 1, '1'}, UTF_8);

    StoredState clients;
    SluiceClient ann;
    SluiceAdmin admin;
    SluiceAdmin root;

    /** The other end of the bridges. It must be there before the broker is, which calls its port at once. */
    Broker startPeer() throws IOException {
        return start(settings().port(PEER_PORT).users(USERS).data(folder.resolve("peer")));
    }

    /** A rule's time stands still between events, and the history is kept for a century. */
    Broker.Builder managing() throws IOException {
        String key = new OctetSequenceKey.Builder(Signatures.KEY).build().toJSONString();
        return storing()
                .users(USERS)
                .jwtKeys(Files.writeString(folder.resolve("keys"), key))
                .ruleIdle(Duration.ofDays(1))
                .retain("past", CENTURY)
                .retain("dead-letter/#", CENTURY);
    }

    Broker.Builder posting() throws IOException {
        return managing().allowPost("127.0.0.1:" + RECEIVER_PORT);
    }

    void reopen(Broker.Builder settings) throws Exception {
        if (broker != null) {
            clients.close();
            broker.close();
        }
        broker = start(settings);
        clients = closeLater(new StoredState(RawText.port(broker)));
        ann = clients.client("ann");
        admin = ann.admin();
        root = clients.builder("root").admin();
    }

    /** The calls of the subject dev, with a token that was issued at that second. */
    SluiceAdmin subject(int issued, String pattern) throws JOSEException {
        String claims = "{'sub':'dev','iat':%d,'exp':%d,'sluice':{'subscribe':'%s','max-stored':'1m'}}"
                .formatted(issued, Instant.now().plusSeconds(3600).getEpochSecond(), pattern);
        JWSObject token = new JWSObject(new JWSHeader(JWSAlgorithm.HS256), new Payload(claims.replace('\'', '"')));
        token.sign(new MACSigner(Signatures.KEY));
        return SluiceClient.builder(broker.address()).token(token.serialize()).admin();
    }

    /** The whole response to a request of ann's, whose body is ASCII. */
    String call(String request, String body, String... headers) throws IOException {
        try (RawText client = RawText.to(broker)) {
            client.write(request + " HTTP/1.0\r\nHost: localhost\r\nAuthorization: Basic "
                    + Base64.getEncoder().encodeToString("ann:pw".getBytes(UTF_8)) + "\r\n");
            for (String header : headers) {
                client.write(header + "\r\n");
            }
            return client.write("Content-Length: " + body.length() + "\r\n\r\n" + body)
                    .rest();
        }
    }

    String postWithKey() throws IOException {
        return call("POST /topics/once", StoredState.json(0), "Idempotency-Key: k");
    }

    String storeId() throws IOException {
        return RawText.get(broker, "/inboxes/other:1", "ann:pw").replaceFirst("(?s).*\"broker\":\"?([^\",]+).*", "$1");
    }

    /** An event for the rules, that many seconds after {@link #FAR_AWAY}. */
    void publishReading(int seconds, int n) {
        ann.publish("readings", "{\"at\":\"" + FAR_AWAY.plusSeconds(seconds) + "\",\"device\":\"d\",\"n\":" + n + "}");
    }

    static void until(BooleanSupplier condition) throws InterruptedException {
        for (int tries = 0; !condition.getAsBoolean(); tries++) {
            if (tries == 3000) {
                throw new AssertionError("it did not happen");
            }
            Thread.sleep(10);
        }
    }
}
