package io.sluice.core.internal.syntax;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.core.Event;
import io.sluice.core.Filter;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JmsSelectorTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            a = 'b c' AND NOT d            | $property.a = 'b c' AND NOT $property.d
            "a-b" = $x                     | $property."a-b" = $property.$x
            order.total > 5 OR $body.n = 1 | $property.order.total > 5 OR $body.n = 1
            n IN (010, 0x1FL, 0.010, 1e010, '010', a010) | $property.n IN (8  , 31   , 0.010, 1e010, '010', $property.a010)
            ANY(lines WHERE sku = 'a')     | ANY($property.lines WHERE sku = 'a')
            """)
    void namesBecomePropertiesAndJavasNumbersDecimal(String selector, String filter) {
        assertThat(JmsSelector.toFilter(selector)).isEqualTo(filter);
    }

    @Test
    void anErrorHasItsPlaceInTheSelector() {
        assertThatThrownBy(() -> JmsSelector.toFilter("a = 010 AND b == 1")).hasMessageStartingWith("column 15");
        assertThatThrownBy(() -> JmsSelector.toFilter("a = 1) OR (TRUE")).hasMessageStartingWith("column 6");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            n = 1                  | true
            n = 2                  | false
            m = 3 AND o.p = 4      | true
            hidden.p IS NULL       | true
            JMSType = 'car'        | true
            n = 1 AND $body.n = 2  | true
            """)
    void aHeaderComesBeforeTheBody(String selector, boolean matches) {
        Event event = Event.json("{\"n\":2,\"m\":3,\"o\":{\"p\":4},\"hidden\":{\"p\":4}}")
                .withHeaders(Map.of("n", "1", "type", "car", "hidden", "x"));
        assertThat(Filter.parse(JmsSelector.toFilter(selector)).matches(event)).isEqualTo(matches);
    }
}
