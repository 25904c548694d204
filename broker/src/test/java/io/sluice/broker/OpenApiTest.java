package io.sluice.broker;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class OpenApiTest extends HttpFixture {
    /** Requests that succeed in this order, each with its body after a second space. */
    private static final String TOUR = """
            PUT /sets/s/filters/1 {`where`:`n > 0`,`topic`:`#`,`payload`:{`to`:`ann`},`expires`:`7d`}
            POST /sets/s/filters {`id`:2,`where`:``}
            PUT /queues/q {`set`:`s`,`exclusive`:true,`expire`:`1h`}
            PATCH /queues/q {`retry`:`1s..2s`,`max_tries`:3,`when_full`:null}
            POST /topics/a/b n=1
            POST /sets/s/match?payloads=true {`n`:1}
            GET /sets
            GET /sets/s
            GET /sets/s/filters?limit=1
            GET /sets/s/filters/1
            GET /queues
            GET /queues/q
            GET /queues/q/events?payloads=true
            GET /queues/q/events?dead=true
            GET /subscribe?topic=a/b&from=earliest&until=now
            PUT /rules/r {`statement`:`SELECT n FROM 'a/b'`,`from`:`earliest`}
            GET /rules
            GET /rules/r
            GET /trace/1
            DELETE /rules/r
            PUT /bridges/b {`to`:`sluice://OTHER`,`where`:`n > 0`,`settings`:{`tls`:`false`}}
            GET /bridges?attention=true
            GET /bridges/b
            DELETE /bridges/b
            POST /queues/q/forward?after=0-0
            GET /inboxes/b:1
            POST /inboxes/b:1?after=0-0 \0\0
            DELETE /inboxes/b:1
            GET /connections?sort=buffered
            GET /connections/1
            DELETE /connections/1
            GET /sessions?offline=0s
            DELETE /sessions/away
            GET /users
            POST /console/session
            GET /console/session
            DELETE /console/session
            POST /backups
            GET /backups/ID/files
            GET /backups/ID/files/FORMAT?offset=1&limit=5
            DELETE /backups/ID?finished=true
            GET /health
            GET /metrics
            GET /status
            GET /subscriptions?limit=1
            GET /subscriptions/q
            GET /openapi.json
            GET /
            GET /console/icon.svg
            GET /console/check?where=n%3E1
            POST /console/explain?where=n%3E1 {`topic`:`t`,`headers`:{},`body`:`{}`}
            POST /queues/q/redrive
            POST /queues/q/purge
            DELETE /queues/q
            DELETE /sets/s/filters/1
            DELETE /sets/s
            """;

    @Test
    void everyOperationAnswersAsTheDocumentSays() throws IOException {
        broker = start(storing().retain("a/#", Duration.ofDays(1)));
        client();
        try (RawMqtt device = new RawMqtt(RawText.port(broker), 4)) {
            device.resume("away");
            device.disconnect();
        }
        Set<String> called = new HashSet<>();
        String backup = call("POST /backups").at("id");
        Broker other = start(settings().data(folder.resolve("other")));
        TOUR.replace("/ID", "/" + backup)
                .replace("OTHER", other.address())
                .lines()
                .map(line -> line.split(" ", 3))
                .forEach(parts -> {
                    call(parts[0] + " " + parts[1], parts.length > 2 ? parts[2] : "")
                            .ok();
                    called.add(requireNonNull(OpenApi.operationOf(parts[0], parts[1])));
                });
        // The cluster's own tests have these where they succeed.
        for (String line : List.of(
                "GET /cluster", "PUT /cluster/nodes/a:1", "DELETE /cluster/nodes/a:1", "POST /cluster/handover")) {
            call(line).isError(404, "not part of a cluster");
            called.add(requireNonNull(OpenApi.operationOf(line.split(" ", 2)[0], line.split(" ", 2)[1])));
        }
        assertThat(called)
                .containsExactlyInAnyOrderElementsOf(OpenApi.operations().keySet());
        assertThat(call("GET /openapi.json").at("openapi")).isEqualTo("3.1.0");
    }

    @Test
    void theCheckNoticesAKeyThatIsMissingUnknownOrOfAnotherType() {
        assertThat(OpenApi.faultsAs("Deleted", json("{`deleted`:1}"))).isEmpty();
        for (String wrong : List.of("{}", "{`deleted`:1,`more`:1}", "{`deleted`:1.5}", "{`deleted`:null}")) {
            assertThat(OpenApi.faultsAs("Deleted", json(wrong))).as(wrong).hasSize(1);
        }
    }
}
