package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.security.Secret;
import io.sluice.broker.internal.security.UsersFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;

/** Requests to a stored broker, as {@code curl -d} makes them. Each is held to openapi.json, with its answer. */
abstract class HttpFixture extends StoreFixture {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    record Answer(int status, String body) {
        /** The body of a success. */
        String ok() {
            assertThat(status).as(body).isEqualTo(200);
            return body;
        }

        /** The text of what is at that path in the body of a success. */
        String at(Object... path) {
            return String.valueOf(JsonTree.at(JsonTree.parse(ok()), path));
        }

        void isError(int expected, String... parts) {
            assertThat(status).as(body).isEqualTo(expected);
            Stream.of(parts).forEach(part -> assertThat(body).contains(part));
        }
    }

    Answer call(String line) {
        return call(line, "");
    }

    /** In the body, a backtick stands for a double quote. */
    Answer call(String line, String body, String... headers) {
        return send(line, body.replace('`', '"').getBytes(UTF_8), headers);
    }

    Answer send(String line, byte[] body, String... headers) {
        String[] parts = line.split(" ", 2);
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://" + broker.address() + parts[1]))
                .timeout(Duration.ofSeconds(60))
                .header("Content-Type", "application/x-www-form-urlencoded")
                .method(parts[0], HttpRequest.BodyPublishers.ofByteArray(body));
        for (String header : headers) {
            request.setHeader(header.split(": ", 2)[0], header.split(": ", 2)[1]);
        }
        HttpResponse<String> response = HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
        OpenApi.check(
                parts[0],
                parts[1],
                body,
                response.statusCode(),
                response.headers().firstValue("content-type").orElseThrow(),
                response.body());
        return new Answer(response.statusCode(), response.body().strip());
    }

    /** A request whose body or answer the test wants to pace. */
    RawText open(String line, String... headers) throws IOException {
        return closeLater(RawText.to(broker))
                .write(line + " HTTP/1.1\r\nHost: localhost\r\n"
                        + Stream.of(headers).map(header -> header + "\r\n").collect(Collectors.joining()) + "\r\n");
    }

    /** Users whose password is pw: ann has the topics under a/, and bob reads b/ and publishes anywhere. */
    Path users() throws IOException {
        Secret password = Secret.of("pw");
        UsersFile.write(
                folder.resolve("users"),
                List.of(
                        new UsersFile.Account(UsersFile.user("ann", List.of("a/#"), List.of("a/#"), false), password),
                        new UsersFile.Account(UsersFile.user("bob", List.of("#"), List.of("b/#"), false), password)));
        return folder.resolve("users");
    }

    static String as(String user) {
        return "Authorization: Basic " + Base64.getEncoder().encodeToString((user + ":pw").getBytes(UTF_8));
    }

    static String json(String withBackticks) {
        return withBackticks.replace('`', '"');
    }

    static byte[] gzip(String... members) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        for (String member : members) {
            try (OutputStream out = new GZIPOutputStream(packed)) {
                out.write(json(member).getBytes(UTF_8));
            }
        }
        return packed.toByteArray();
    }
}
