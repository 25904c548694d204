package io.sluice.core.internal.util;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QuantitiesTest {
    /** Clients write every duration in milliseconds. */
    @ParameterizedTest
    @ValueSource(strings = {"3650d", "87600h", "315360000", "315360000000ms"})
    void aLongTimeMayBeWrittenInAnyUnit(String text) {
        assertThat(Quantities.parseDuration(text)).isEqualTo(Duration.ofDays(3650));
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "-1s", "1w", "1000000000d", "99999999999999999999999ms"})
    void refusesWhatIsNoTimeOrTooLong(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Quantities.parseDuration(text))
                .withMessageContaining(text);
    }
}
