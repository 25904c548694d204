package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.QueueDefinition;
import io.sluice.client.SetFilter;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@link SluiceAdmin} with a list of servers. */
class AdminListTest extends StoreFixture {
    private static final String LED = "200 {\"leader\":\"n:1\"}";
    private static final String CLOSES = "closes";
    private static final String SILENT = "silent";

    /** All but the probes, each after its node's name. */
    private final List<String> requests = new CopyOnWriteArrayList<>();

    /** An answer is a status and a body, {@link #CLOSES} or {@link #SILENT}. */
    private String node(String name, Supplier<String> toProbe, Supplier<String> toRequest) throws IOException {
        return closeLater(new ScriptedServer(connection -> {
                    BufferedReader in = new BufferedReader(new InputStreamReader(connection.getInputStream(), UTF_8));
                    List<String> head =
                            in.lines().takeWhile(line -> !line.isEmpty()).toList();
                    boolean isProbe = head.get(0).startsWith("GET /cluster ");
                    if (!isProbe) {
                        requests.add(name + " " + head.get(0).replace(" HTTP/1.1", ""));
                    }
                    String answer = (isProbe ? toProbe : toRequest).get();
                    if (!answer.equals(CLOSES) && !answer.equals(SILENT)) {
                        String response =
                                "HTTP/1.1 %s X\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n%s";
                        connection
                                .getOutputStream()
                                .write(response.formatted(answer.substring(0, 3), answer.substring(4))
                                        .getBytes(UTF_8));
                    }
                    if (!answer.equals(SILENT)) {
                        connection.shutdownOutput();
                    }
                }))
                .address();
    }

    /** It has no leader until another node has had a request, so the order of the two does not depend on timing. */
    private String successor(String answer) throws IOException {
        return node("b", () -> requests.isEmpty() ? "200 {\"leader\":null}" : LED, () -> answer);
    }

    private static SluiceAdmin admin(String... servers) {
        return SluiceClient.builder(String.join(",", servers)).admin();
    }

    @Test
    void aSilentServerIsSentNothingAndTheOneThatWorkedIsRemembered() throws Exception {
        restart(storing());
        ScriptedServer silent = closeLater(ScriptedServer.silent());
        SluiceAdmin admin = admin(silent.address(), broker.address());
        assertThat(admin.loadFilters("s", List.of(SetFilter.of("f", "a = 1")).iterator())
                        .loaded())
                .isEqualTo(1);
        assertThat(admin.filter("s", "f").where()).isEqualTo("a = 1");
        assertRefused(() -> admin.queue("none"), Code.NOT_FOUND, "none");
        assertThat(silent.connections()).isEqualTo(1);
    }

    @Test
    void anElectionIsWaitedOutAndA503IsRepeated() throws Exception {
        AtomicInteger probes = new AtomicInteger();
        Supplier<String> electing = () -> probes.incrementAndGet() > 4 ? LED : "200 {\"leader\":null}";
        Supplier<String> purge = () -> requests.size() == 1 ? "503 {\"error\":\"no leader\"}" : "200 {\"purged\":7}";
        assertThat(admin(node("a", electing, purge), node("b", electing, purge)).purge("q"))
                .isEqualTo(7);
        assertThat(requests).hasSize(2);
    }

    @Test
    void aLimitIsReportedAfterOneTryForEachServer() throws Exception {
        Supplier<String> limited = () -> "503 {\"error\":\"max-queues\"}";
        SluiceAdmin admin = admin(node("a", () -> LED, limited), node("b", () -> LED, limited));
        assertRefused(() -> admin.deleteQueue("q"), Code.LIMIT_REACHED, "max-queues");
        assertThat(requests).hasSize(2);
    }

    @Test
    void aRequestWhoseAnswerIsLostIsRepeatedOnlyIfThatIsSafe() throws Exception {
        String servers = node("a", () -> LED, () -> CLOSES) + "," + successor("200 {\"created\":true}");
        assertRefused(() -> admin(servers).purge("q"), Code.DISCONNECTED, "may have taken effect");
        assertThat(requests).containsExactly("a POST /queues/q/purge");

        requests.clear();
        assertThat(admin(servers).createQueue("q", QueueDefinition.empty()).created())
                .isTrue();
        assertThat(requests).containsExactly("a PUT /queues/q", "b PUT /queues/q");
    }

    @Test
    @Tag("slow")
    void aServerThatGoesSilentDuringARequestIsLeft() throws Exception {
        AtomicBoolean isPaused = new AtomicBoolean();
        String paused = node("a", () -> isPaused.getAndSet(true) ? SILENT : LED, () -> SILENT);
        SluiceAdmin admin = SluiceClient.builder(paused + "," + successor("200 {\"name\":\"q\"}"))
                .timeout(Duration.ofSeconds(4))
                .admin();
        assertThat(admin.queue("q").name()).isEqualTo("q");
        assertThat(requests).containsExactly("a GET /queues/q", "b GET /queues/q");
    }

    @Test
    void aWrongPasswordEndsTheSearchAndOtherFailuresNameEachCause() throws Exception {
        String leaderless = node("a", () -> "200 {\"leader\":null}", () -> CLOSES);
        String strict = node("b", () -> "401 {\"error\":\"wrong password\"}", () -> CLOSES);
        assertRefused(() -> admin(strict, leaderless).queue("q"), Code.UNAUTHENTICATED, "wrong password");

        String full = node("c", () -> "503 {\"error\":\"too many\"}", () -> CLOSES);
        SluiceAdmin hurried = SluiceClient.builder(leaderless + "," + full)
                .timeout(Duration.ofSeconds(1))
                .admin();
        assertRefused(() -> hurried.queue("q"), Code.DISCONNECTED, leaderless + " (it has no leader)");
        assertThat(requests).isEmpty();
    }
}
