package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.BeforeEach;

/** A broker that may post to one {@link Receiver}. */
abstract class WebhookFixture extends StoreFixture {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    Receiver receiver;
    SluiceClient client;

    @BeforeEach
    void startBoth() throws IOException {
        receiver = new Receiver();
        client = restart(posting());
        // Closed before the broker, which would wait for its answers.
        closeLater(receiver);
    }

    Broker.Builder posting() {
        return storing().allowPost(receiver.host());
    }

    /** Makes a queue that takes the topics under its name. {@code more} is members of JSON, in single quotes. */
    void create(String name, String url, String more) throws Exception {
        call(
                "PUT",
                "/queues/" + name,
                "{'topic':'" + name + "/#','post':'" + url + "'" + (more.isEmpty() ? "" : ",") + more + "}");
    }

    /** The call must succeed. Single quotes in the body become double ones. */
    String call(String method, String path, String body) throws Exception {
        HttpResponse<String> response = HTTP.send(
                HttpRequest.newBuilder(URI.create("http://" + broker.address() + path))
                        .header("Content-Type", "application/json")
                        .method(method, HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return response.body();
    }

    /** Waits until the route's answer has that text, with double quotes for single ones, and returns the answer. */
    String await(String path, String text) throws Exception {
        String answer = call("GET", path, "");
        for (int tries = 0; tries < 3000 && !answer.contains(text.replace('\'', '"')); tries++) {
            Thread.sleep(10);
            answer = call("GET", path, "");
        }
        assertThat(answer).contains(text.replace('\'', '"'));
        return answer;
    }

    void watchDeadLetters() {
        client.subscribe("dead-letter/#", "", SubscribeOptions.live(), got::add);
    }
}
