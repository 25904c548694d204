package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.Message;
import io.sluice.client.RuleInfo;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class RuleRoutesTest extends HttpFixture {
    @Test
    void aRuleIsMadeCountedTracedAndOutlivesARestart() throws Exception {
        restart(storing().retain("#", Duration.ofDays(1))).publish("a", "{\"n\":1}");
        assertThat(call("PUT /rules/r", "{`statement`:`SELECT n * 2 AS twice FROM 'a'`,`from`:`earliest`}")
                        .at("created"))
                .isEqualTo("true");
        SluiceClient client = restart(storing().retain("#", Duration.ofDays(1)));
        client.subscribe("rules/r", "", SubscribeOptions.fromOffset(0), got::add);
        client.publish("a", "{\"n\":2}");
        List<Message> rows = take(2);
        assertThat(rows).extracting(Message::text).containsExactly(json("{`twice`:2}"), json("{`twice`:4}"));

        Answer trace = call("GET /trace/" + rows.get(0).offset());
        assertThat(trace.at("events", 1, "body", "n")).isEqualTo("1");
        SluiceAdmin admin = SluiceClient.builder(broker.address()).admin();
        assertThat(admin.rules()).extracting(RuleInfo::name).containsExactly("r");
        assertThat(call("GET /metrics").ok()).contains("sluice_rules 1", "sluice_rule_keys{name=\"r\"} 0");
        assertThat(admin.queues()).isEmpty();
        admin.deleteRule("r");
        call("GET /rules/r").isError(404, "there is no rule 'r'");
    }

    @Test
    void badRequestsNameTheirCause() throws Exception {
        restart(storing());
        call("PUT /rules/r", "{}").isError(400, "needs a statement");
        call("PUT /rules/r", "{`statement`:`SELECT a WHER b`}").isError(400, "did you mean WHERE?");
        call("GET /trace/x").isError(400, "offset");
        call("GET /trace/5").isError(404, "--retain");
    }

    @Test
    void usersSeeAndFeedOnlyTheirOwn() throws Exception {
        broker = start(storing().users(users()));
        call("PUT /rules/r", "{`statement`:`SELECT * FROM 'b/x' INTO 'a/y'`}", as("ann"))
                .isError(403, "error");
        call("PUT /rules/r", "{`statement`:`SELECT * FROM 'a/x' INTO 'b/y'`}", as("ann"))
                .isError(403, "error");
        call("PUT /rules/r", "{`statement`:`SELECT * FROM 'a/x' INTO 'a/y'`}", as("ann"))
                .ok();
        call("GET /rules/r", "", as("bob")).isError(403, "error");
        assertThat(call("GET /rules", "", as("bob")).at("rules")).isEqualTo("[]");
    }
}
