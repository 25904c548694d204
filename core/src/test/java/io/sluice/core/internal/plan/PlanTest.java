package io.sluice.core.internal.plan;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.core.internal.syntax.TopicPattern;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlanTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "a = 1 AND b IN ('x', 'y') AND c BETWEEN 1 AND 2 AND d > DATE '2026-01-01'",
                "a LIKE 'x%' AND b ILIKE '%x' AND c LIKE '%x%' AND d >= 'text'",
                "a <> 1 AND NOT (b = 1 OR c IS NULL) AND NOT EXISTS(d)",
                "LOWER(a) = 'x' AND EXTRACT(HOUR FROM b) > 2 AND IN_CIDR(c, '10.0.0.0/8') AND 'x' IN tags",
                "a > EPOCH_MILLIS(DATE '2026-01-01') - 5",
                "a = 1 OR a = 2 OR a IN (3, 4)"
            })
    void commonFiltersAreOneConjunctionWithNoResidual(String filter) {
        assertThat(Plan.compile("t/+/#", filter).conjunctions())
                .singleElement()
                .satisfies(conjunction -> assertThat(conjunction.residual()).isEmpty());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"DISTANCE_KM(lat, lon, 35, 139) < 500", "ANY(items WHERE sku = 'A' AND n > 2)", "a LIKE 'x%y_z'"
            })
    void harderFiltersStillGiveTheIndexSomethingToHold(String filter) {
        assertThat(Plan.compile("#", filter).conjunctions()).singleElement().satisfies(conjunction -> {
            assertThat(conjunction.predicates()).hasSizeGreaterThanOrEqualTo(2);
            assertThat(conjunction.residual()).hasSize(1);
        });
    }

    @Test
    void nothingExpandsExponentially() {
        String wide = IntStream.range(0, 1000)
                .mapToObj(i -> "(a" + i + " = 1 OR b" + i + " = 1)")
                .collect(joining(" AND "));
        String deep = "z = 1";
        for (int i = 0; i < 90; i++) {
            deep = "(a" + i + " = 1 OR b" + i + " = 1) AND (c" + i + " = 1 OR " + deep + ")";
        }
        assertThat(Plan.compile("#", wide).conjunctions()).hasSizeBetween(2, 16);
        assertThat(Plan.compile("#", deep).conjunctions()).hasSizeBetween(2, 200);
    }

    @ParameterizedTest
    @CsvSource({
        "a/#,a,true",
        "a/#,a/b/c,true",
        "a/#,ab,false",
        "+,a/b,false",
        "+/+,/a,true",
        "a/+,a/,true",
        "a/+/#,a,false"
    })
    void topicPatternsFollowMqtt(String pattern, String topic, boolean expected) {
        assertThat(TopicPattern.parse(pattern).matches(topic)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a#", "#/a", "a/b+", "a\0"})
    void badTopicPatternsAreRefused(String pattern) {
        assertThatThrownBy(() -> Plan.compile(pattern, "")).hasMessageContaining("topic pattern");
    }

    @Test
    void aLongConstantIsNotRepeatedForEveryAlternative() {
        String alternatives =
                IntStream.range(0, 3000).mapToObj(i -> "a > " + i).collect(joining(" OR ", " AND (", ")"));
        for (String relation : List.of(" = ", " > ", " LIKE ")) {
            String constant = "x".repeat(relation.equals(" LIKE ") ? 4000 : 100_000);
            assertThat(Plan.compile("#", "x" + relation + "'" + constant + "'" + alternatives)
                            .conjunctions())
                    .hasSize(1);
        }
    }
}
