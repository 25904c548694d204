package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueueRoutesTest extends HttpFixture {
    private static final String SECRET = "whsec_" + Base64.getEncoder().encodeToString(new byte[32]);

    @BeforeEach
    void startBroker() throws IOException {
        broker = start(storing().retain("kept", Duration.ofDays(1)));
        call("PUT /queues/q", "{`topic`:`t`}").ok();
    }

    @Test
    void aQueueIsMadeOnceAndShowsItsSettings() {
        String definition = "{`topic`:`a/#`,`where`:`n > 1`,`max_backlog`:`64m`,`when_full`:`drop-oldest`,"
                + "`expire`:`7d`,`ack_timeout`:1.5,`retry`:`100ms..10min`,`max_tries`:3}";
        assertThat(call("PUT /queues/a%2Fb", definition).ok())
                .isEqualTo(json("{`name`:`a/b`,`owner`:null,`topic`:`a/#`,`where`:`n > 1`,`set`:null,`exclusive`:false,"
                        + "`max_backlog`:67108864,`when_full`:`drop-oldest`,`expire`:604800,`ack_timeout`:1.5,"
                        + "`retry_first`:0.1,`retry_longest`:600,`max_tries`:3,`post`:null,`signed`:false,`events`:0,"
                        + "`bytes`:0,`oldest_age`:null,`consumers`:0,`in_flight`:0,`delayed`:0,`matches`:0,`refusals`:0,`full`:false,`dead_letters`:0,"
                        + "`backfilling`:false,`last_failure`:null,`created`:true}"));
        assertThat(call("PUT /queues/a%2Fb", definition).at("created")).isEqualTo("false");
        call("PUT /queues/a%2Fb").isError(409, "a/b");
        assertThat(call("GET /queues?after=" + call("GET /queues?limit=1").at("next"))
                        .at("queues", 0, "name"))
                .isEqualTo("a/b");
        assertThat(call("DELETE /queues/a%2Fb").at("deleted")).isEqualTo("1");
        call("GET /queues/a%2Fb").isError(404, "a/b");
    }

    @Test
    void aPatchKeepsWhatItDoesNotGive() {
        call("PUT /sets/s/filters/1", "{`where`:``}").ok();
        String usualTries = call("GET /queues/q").at("max_tries");
        call("PATCH /queues/q", "{`where`:`n = 1`,`max_tries`:77,`retry`:5}").ok();
        assertThat(call("PATCH /queues/q", "{`set`:null}").at("where")).isEqualTo("n = 1");
        assertThat(call("PATCH /queues/q", "{`set`:`s`}").ok())
                .contains(
                        json("`topic`:`t`,`where`:null,`set`:`s`"),
                        json("`retry_first`:5,`retry_longest`:5,`max_tries`:77"));
        assertThat(call("PATCH /queues/q", "{`where`:null,`max_tries`:null}").ok())
                .contains(json("`set`:`s`"), json("`max_tries`:" + usualTries + ","));
        assertThat(call("PATCH /queues/q", "{`where`:`n = 2`,`topic`:null}").ok())
                .contains(json("`topic`:`#`,`where`:`n = 2`,`set`:null"));
    }

    @Test
    void peekingShowsEnvelopesAndTakesNothing() {
        call("PUT /sets/s/filters/big", "{`where`:`n > 1`,`payload`:`ann`}").ok();
        call("PATCH /queues/q", "{`set`:`s`}").ok();
        call("POST /topics/t", "{`n`:1}\n{`n`:2}\n{`n`:3}", "Sluice-K: v").ok();
        assertThat(call("GET /queues/q/events?limit=1").ok())
                .startsWith(
                        json(
                                "{`events`:[{`topic`:`t`,`headers`:{`k`:`v`},`body`:{`n`:2},`matches`:[`big`],`offset`:1,`time`:`2"))
                .endsWith(json("Z`,`failures`:0}]}"));
        assertThat(call("GET /queues/q/events?payloads=true").at("events", 1, "payloads", "big"))
                .isEqualTo("ann");
        assertThat(call("GET /queues/q/events?from=2").at("events", 0, "body", "n"))
                .isEqualTo("3");
        assertThat(call("GET /queues/q").at("oldest_age")).isNotEqualTo("null");
        assertThat(call("POST /queues/q/purge").at("purged")).isEqualTo("2");
        assertThat(call("POST /queues/q/redrive").at("redriven")).isEqualTo("0");
        assertThat(call("GET /queues/q/events").ok()).isEqualTo(json("{`events`:[]}"));
    }

    @ParameterizedTest
    @CsvSource({"`earliest`, 3", "2, 2", "`1h`, 3", "`2999-01-01T00:00:00Z`, 0"})
    void aNewQueueMayStartInTheHistory(String from, String events) throws InterruptedException {
        call("POST /topics/kept", "{}\n{}\n{}").ok();
        call("PUT /queues/past", "{`topic`:`kept`,`from`:" + from + "}").ok();
        for (int tries = 0; call("GET /queues/past").at("backfilling").equals("true"); tries++) {
            assertThat(tries).isLessThan(500);
            Thread.sleep(20);
        }
        assertThat(call("GET /queues/past").at("events")).isEqualTo(events);
    }

    @Test
    void aWebhooksPathAndSecretAreNeverShown() throws IOException {
        // No event is published, so nothing is posted.
        String origin = "http://" + broker.address();
        String hook = "{`topic`:`none`,`post`:`" + origin + "/hidden`,`secret`:`" + SECRET + "`}";
        call("PUT /queues/hook", hook).isError(403, "--allow-post");
        restart(storing().allowPost(broker.address()));
        assertThat(call("PUT /queues/hook", hook).ok()).contains(json("`post`:`" + origin + "`,`signed`:true"));
        assertThat(call("PATCH /queues/hook", "{`post`:`" + origin + "/hidden2`}")
                        .at("signed"))
                .isEqualTo("true");
        assertThat(call("GET /queues").ok()).doesNotContain("hidden", SECRET.substring(6, 20));
        assertThat(call("PATCH /queues/hook", "{`secret`:null}").at("signed")).isEqualTo("false");
        restart(storing());
        assertThat(call("PATCH /queues/hook", "{`max_tries`:2}").at("last_failure"))
                .contains("--allow-post");
        call("PATCH /queues/hook", "{`post`:`" + origin + "/x`}").isError(403, "--allow-post");
        assertThat(call("PATCH /queues/hook", "{`post`:null}").at("post")).isEqualTo("null");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PUT /queues/n           | {`where`:`a == 1`}          | 400 | "column":3
            PUT /queues/n           | {`where`:`a = 1`,`set`:`s`} | 400 | not both
            PUT /queues/n           | {`set`:`none`}              | 404 | 'none'
            PUT /queues/n           | {`topic`:`t`,`from`:0}      | 404 | retains no history
            PUT /queues/n           | {`from`:`then`}             | 400 | from is earliest
            PUT /queues/n           | {`exclusive`:`yes`}         | 400 | true or false
            PATCH /queues/q         | {`maxTries`:1}              | 400 | no key 'maxTries'
            PATCH /queues/q         | {`max_tries`:0}             | 400 | max_tries is
            PATCH /queues/q         | {`max_backlog`:`big`}       | 400 | max_backlog: 'big'
            PATCH /queues/q         | {`expire`:-1}               | 400 | expire: '-1'
            PATCH /queues/q         | {`retry`:`1min..1s`}        | 400 | shorter than the first
            PATCH /queues/q         | {`when_full`:`drop`}        | 400 | refuse or drop-oldest
            PATCH /queues/q         | {`secret`:`x`}              | 400 | goes with post
            PATCH /queues/q         | {`from`:0}                  | 400 | only for a new queue
            PATCH /queues/q         | {`exclusive`:true}          | 409 | exclusive
            PATCH /queues/n         | {}                          | 404 | 'n'
            POST /queues/n/purge    | ''                          | 404 | 'n'
            GET /queues?after=q     | ''                          | 400 | after is
            """)
    void aBadRequestGetsItsCauseAndChangesNothing(String line, String body, int status, String cause) {
        String before = call("GET /queues").ok();
        call(line, body).isError(status, cause);
        assertThat(call("GET /queues").ok()).isEqualTo(before);
    }
}
