package io.sluice.rules;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.core.FilterSyntaxException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RefusalTest {
    /** The statement has a {@code ^} before the place that the message must name. */
    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            ^price > 5 => as in SELECT * WHERE price > 5
            SELECT ^FROM 'a' => a name or a value is missing before FROM
            SELECT a ^b => a column's name follows AS
            SELECT a, ^b.a => two columns are named 'a'
            SELECT *^, a => $body AS event
            SELECT ^DISTINCT a => GROUP BY x
            SELECT a FROM ^orders => in single quotes
            SELECT a FROM ^'a/#/b' => #
            SELECT a ^WHER a > 1 => did you mean WHERE?
            SELECT a GROUP BY a ^WHERE a > 1 => the order is SELECT, FROM
            SELECT a ^ORDER BY a => there is no ORDER
            SELECT a USING SET ^my-set => goes in quotes
            SELECT ^$match => add USING SET
            SELECT ^$window.start => WINDOW TUMBLING
            SELECT ^$first.a => FOLLOWED BY
            SELECT ^$windw.start WINDOW SLIDING 1 DAY => unknown name
            SELECT a WHERE ^COUNT(*) > 1 => in HAVING
            SELECT SUM(^MAX(a)) => cannot hold another
            SELECT SUM(^DISTINCT a) => only COUNT takes DISTINCT
            SELECT MAX(a^, b) => GREATEST
            SELECT ^a, COUNT(*) GROUP BY b => add it to GROUP BY, or write LAST(a)
            SELECT ^* WINDOW TUMBLING 1 HOUR => LAST($body)
            SELECT ^COUNT(*) AT MOST 1 PER 1 DAY => nothing to aggregate
            SELECT a ^HAVING a > 1 => in WHERE
            SELECT a, COUNT(*) GROUP BY ^3 => from 1 to 2
            SELECT COUNT(*) AS n GROUP BY ^n => cannot be a key
            SELECT COUNT(*) WINDOW ^5 MINUTES => TUMBLING, HOPPING, SLIDING or SESSION
            SELECT COUNT(*) WINDOW TUMBLING 5 ^WEEKS => SECONDS, MINUTES, HOURS or DAYS
            SELECT COUNT(*) WINDOW TUMBLING ^0 SECONDS => a millisecond or more
            SELECT COUNT(*) WINDOW TUMBLING ^99999 DAYS => the limit of 36500 days
            SELECT COUNT(*) WINDOW TUMBLING 1 DAY ^EVERY 1 HOUR => WINDOW HOPPING
            SELECT COUNT(*) WINDOW HOPPING 1 DAY EVERY ^1 SECOND => 86400 windows, and the limit is 2000
            SELECT a AT MOST ^0 PER 1 DAY => a whole number from 1
            SELECT a TIME BY t GROUP BY a ^LATENESS 1 DAY => straight after
            SELECT a WHERE ^$first.a = 1 FOLLOWED BY b WITHIN 1 DAY => need no prefix
            SELECT COUNT(*) WINDOW TUMBLING ^5min => like 5 MINUTES
            SELECT ^[1] AS device => the shell has removed it
            SELECT a INTO ^alerts/hot => single quotes
            SELECT ^origin, COUNT(*) GROUP BY orign => if it and orign are meant to be the same
            SELECT COUNT(*) WINDOW SLIDING 1 DAY ^AT MOST 1 PER 1 DAY => feed a second
            SELECT a FOLLOWED BY b = 1^ => WITHIN
            """)
    void aBadStatementIsRefusedWithItsPlaceAndTheFix(String marked, String advice) {
        assertThatThrownBy(() -> Rule.parse(marked.replace("^", "")))
                .hasMessageContaining(advice)
                .isInstanceOfSatisfying(
                        FilterSyntaxException.class, e -> assertThat(e.column()).isEqualTo(marked.indexOf('^') + 1));
    }

    @Test
    void sizesHaveLimits() {
        String columns = IntStream.range(0, 257).mapToObj(i -> "c" + i).collect(joining(","));
        assertThatThrownBy(() -> Rule.parse("SELECT " + columns)).hasMessageContaining("256 columns");
        assertThatThrownBy(() -> Rule.parse("SELECT a GROUP BY " + columns)).hasMessageContaining("256 expressions");
        assertThatThrownBy(() -> Rule.parse("SELECT '" + "x".repeat(1 << 16) + "'"))
                .hasMessageContaining("65536 characters");
        assertThatThrownBy(() -> Rule.parse("SELECT " + "(".repeat(20_000))).isInstanceOf(FilterSyntaxException.class);
    }
}
