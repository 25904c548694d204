package io.sluice.core.internal.explain;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.Event;
import io.sluice.core.internal.eval.EventScope;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.FieldReader;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.syntax.Parser;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each case goes both ways: through whole events, and through columns. */
class FieldCheckTest {
    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
        price > 1 AND tag = 'a'           => {"price":2,"tag":["a"]} {"price":null}  => ``
        a > b OR c IS NULL OR $topic = '' => {"a":1,"b":"x","c":null}                => ``
        Price > 1                         => {"price":2}                             => Price is in no event; did you mean price? Names are case-sensitive.
        temp_max > 1                      => {"Temp Max":2}                          => temp_max is in no event; did you mean "Temp Max"?
        mag > 1                           => {} {"properties":{"mag":2}}             => mag is in no event; did you mean properties.mag?
        ANY(items WHERE skuu = 'a')       => {"items":[{"sku":"a"}]}                 => items.skuu is in no event; did you mean items.sku?
        price > 1                         => {"price":null} {"price":[]}             => price is always null or empty
        price * 2 > 1                     => {"price":"2"} {"price":"3"}             => price is compared as a number, and never is one: it is '2' here; a JSON string is never read as a number
        LOWER(name) = 'a'                 => {"name":{}}                             => name is compared as text, and never is one: it is {...} here
        n IN (1, 2)                       => {"n":1} {"n":true} {"n":["x"]}          => n is compared as a number, and 2 values are not, such as TRUE here
        day >= '2024-01-01'               => {"day":"31/01/2024"}                    => day is compared as an instant, and never is one: it is '31/01/2024' here; an instant is written year first, like 2026-07-01
        sky = 'rain'                      => {"sky":"rain"} {"sky":"Rain."}          => sky is 'Rain.' here, which differs from the filter's 'rain' only in case, spaces, punctuation or the form of its letters
        sky IN ('rain', 'Rain')           => {"sky":"rain"} {"sky":"Rain"}           => ``
        land LIKE 'Ö%'                    => {"land":"O\\u0308sterreich"}            => land has accents as separate characters here, which the filter's accented letters do not match
        """)
    void findsWhatKeepsAFilterFromMatching(String filter, String bodies, String expected) {
        List<Event> events =
                Stream.of(bodies.split(" (?=\\{)")).map(Event::json).toList();
        FieldCheck whole = expecting(filter);
        events.forEach(event -> whole.see(new EventScope(event), "here"));

        FieldCheck fast = expecting(filter);
        Schema schema = new Schema();
        Plan.compile("#", filter).paths().forEach(schema::acquire);
        EventBatch batch = new EventBatch();
        events.forEach(batch::add);
        fast.over(schema).see(batch, new FieldReader(schema, true).read(batch), 0, event -> "here");

        for (FieldCheck check : List.of(whole, fast)) {
            assertThat(check.findings("event", 9).stream().map(Finding::message).collect(Collectors.joining("\n")))
                    .isEqualTo(expected);
        }
    }

    @Test
    void saysNothingBeforeItHasSeenAnEvent() {
        assertThat(expecting("a = 1").findings("event", 9)).isEmpty();
    }

    private static FieldCheck expecting(String filter) {
        FieldCheck check = new FieldCheck();
        check.expect(Parser.parse(filter));
        return check;
    }
}
