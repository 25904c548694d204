package io.sluice.cluster.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.client.QueueDefinition;
import io.sluice.client.SetFilter;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.JsonText;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Holds the alerts and the dashboard in dist/monitoring to the metrics, labels and label values of a real broker. */
class MonitoringFilesTest extends ClusterFixture {
    private static final Path FILES = Path.of("../dist/monitoring");

    /** Prometheus adds these to every series, and makes the metric {@code up}. */
    private static final Set<String> TARGET_LABELS = Set.of("job", "instance");

    private static final Set<String> OPERATORS = Set.of("and", "or", "unless", "bool", "offset");
    private static final String GROUPING = "\\b(by|without|on|ignoring) *\\(([^)]*)\\)";

    /** A name that no parenthesis follows, with any matchers. */
    private static final String SELECTOR = "\\b([A-Za-z_]\\w*+)(?! *\\()(?:\\{([^}]*)})?";

    private static final String MATCHER = "(\\w+) *(?:=~|!~|!=|=) *\"([^\"]*)\"";

    /** PromQL, and the summary or legend that shows the labels of its result. */
    private record Query(String expression, String template) {}

    /** The values of each label, by metric. */
    private final Map<String, Map<String, Set<String>>> scraped = new HashMap<>();

    private String alerts;
    private String dashboard;

    @BeforeEach
    void scrapeABrokerThatHasEverySeries() throws Exception {
        alerts = Files.readString(FILES.resolve("prometheus-alerts.yml"));
        dashboard = Files.readString(FILES.resolve("grafana-dashboard.json"));

        brokers[0] = single(0).cluster(nodes.get(0), nodes.get(0)).start();
        awaitHealth(0, "leading");
        SluiceClient client = connect(0);
        SluiceAdmin admin = admin(0);
        admin.putFilter("people", SetFilter.of("ann", "n > 0"));
        admin.createRule("copy", "SELECT n FROM 'in' INTO 'out'");
        admin.createQueue("small", QueueDefinition.empty().topic("t").maxBacklog(1024));
        String body = "{\"text\":\"" + "x".repeat(600) + "\"}";
        client.publish("t", body);
        assertThatThrownBy(() -> client.publish("t", body)).isInstanceOf(SluiceException.class);

        scraped.put("up", Map.of());
        for (MatchResult series : all("(?m)^(sluice_\\w+)(\\{.*})? ", call(0, "GET", "/metrics"))) {
            Map<String, Set<String>> labels = scraped.computeIfAbsent(series.group(1), name -> new HashMap<>());
            for (MatchResult label : all(MATCHER, series.group())) {
                labels.computeIfAbsent(label.group(1), name -> new HashSet<>()).add(label.group(2));
            }
        }
    }

    @Test
    void bothFilesNameOnlyWhatTheBrokerHas() {
        assertThat(queriesOfAlerts(alerts)).hasSameSizeAs(all("expr:", alerts)).hasSizeGreaterThan(10);
        assertThat(unknownIn(queriesOfAlerts(alerts))).isEmpty();
        assertThat(queriesOfPanels(dashboard))
                .hasSameSizeAs(all("\"expr\"", dashboard))
                .hasSizeGreaterThan(10)
                .allMatch(query -> query.expression().contains("instance=~\"$instance\""));
        assertThat(unknownIn(queriesOfPanels(dashboard))).isEmpty();
    }

    @Test
    void aMisspeltMetricLabelOrValueIsFound() {
        assertThat(unknownInAlerts("sluice_full_backlogs", "sluice_full_backlog"))
                .containsOnly("sluice_full_backlog");
        assertThat(unknownInAlerts("sluice_heap_limit", "slice_heap_limit")).containsOnly("slice_heap_limit_bytes");
        assertThat(unknownInAlerts("{reason=", "{cause=")).containsOnly("cause");
        assertThat(unknownInAlerts("durable|group", "durable|groups")).containsOnly("groups");
        assertThat(unknownInAlerts("without (outcome)", "without (result)")).containsOnly("result");
        assertThat(unknownInAlerts("$labels.limit", "$labels.name")).containsOnly("name");
        assertThat(unknownInPanels("rule_inputs_total", "rule_inputs")).containsOnly("sluice_rule_inputs");
        assertThat(unknownInPanels("{{protocol}}", "{{protocols}}")).containsOnly("protocols");
        // The metric has this label, but the sum drops it.
        assertThat(unknownInPanels("{{protocol}}", "{{instance}}")).containsOnly("instance");
    }

    private List<String> unknownInAlerts(String right, String wrong) {
        return unknownIn(queriesOfAlerts(alerts.replace(right, wrong)));
    }

    private List<String> unknownInPanels(String right, String wrong) {
        return unknownIn(queriesOfPanels(dashboard.replace(right, wrong)));
    }

    private static List<Query> queriesOfAlerts(String yaml) {
        return all("(?s)expr:(.*?)\n +(?:for|labels):.*?summary:(.*?)(?:\n\n|$)", yaml).stream()
                .map(alert -> new Query(alert.group(1), alert.group(2)))
                .toList();
    }

    private static List<Query> queriesOfPanels(String json) {
        return new JsonText(json)
                .object().get("panels").array().stream()
                        .map(panel -> panel.object().get("targets"))
                        .filter(targets -> !targets.isNull())
                        .flatMap(targets -> targets.array().stream())
                        .map(JsonText::object)
                        .map(target -> new Query(target.string("expr"), target.string("legendFormat")))
                        .toList();
    }

    private List<String> unknownIn(List<Query> queries) {
        return queries.stream().flatMap(query -> unknownIn(query).stream()).toList();
    }

    /** The metrics, labels and label values of a query that the scrape lacks. */
    private List<String> unknownIn(Query query) {
        List<String> unknown = new ArrayList<>();
        Set<String> labels = new HashSet<>(TARGET_LABELS);
        String selectors = query.expression().replaceAll(GROUPING, "").replaceAll("\\[[^]]*]", "");
        for (MatchResult selector : all(SELECTOR, selectors)) {
            Map<String, Set<String>> values = scraped.get(selector.group(1));
            if (values != null) {
                labels.addAll(values.keySet());
                unknown.addAll(unknownInMatchers(selector.group(), values));
            } else if (!OPERATORS.contains(selector.group(1))) {
                unknown.add(selector.group(1));
            }
        }
        Set<String> resultLabels = new HashSet<>(labels);
        for (MatchResult grouping : all(GROUPING, query.expression())) {
            List<String> named = List.of(grouping.group(2).split(", *", -1));
            named.stream().filter(label -> !labels.contains(label)).forEach(unknown::add);
            if (grouping.group(1).equals("by")) {
                resultLabels.retainAll(named);
            } else if (grouping.group(1).equals("without")) {
                resultLabels.removeAll(named);
            }
        }
        all("(?:\\$labels\\.|\\{\\{)(\\w+)", query.template()).stream()
                .map(shown -> shown.group(1))
                .filter(label -> !resultLabels.contains(label))
                .forEach(unknown::add);
        return unknown;
    }

    private static List<String> unknownInMatchers(String selector, Map<String, Set<String>> valuesByLabel) {
        List<String> unknown = new ArrayList<>();
        for (MatchResult matcher : all(MATCHER, selector)) {
            Set<String> values = valuesByLabel.get(matcher.group(1));
            if (values != null) {
                Stream.of(matcher.group(2).split("\\|", -1))
                        .filter(value -> !values.contains(value))
                        .forEach(unknown::add);
            } else if (!TARGET_LABELS.contains(matcher.group(1))) {
                unknown.add(matcher.group(1));
            }
        }
        return unknown;
    }

    private static List<MatchResult> all(String regex, String text) {
        return Pattern.compile(regex).matcher(text).results().toList();
    }
}
