package io.sluice.core.internal.value;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.testing.Dice;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class CasesTest {
    @Test
    void piecesGiveWhatTheWholeTextWould() {
        Dice dice = new Dice(1);
        for (int i = 0; i < 200; i++) {
            String text =
                    dice.some(100, 900, "", () -> dice.pick("Σ", "Α", "a", "İ", "ß", "ŉ", "𐐀", "𐐨", " ", ".", "1"));
            assertThat(Cases.lower(text)).isEqualTo(text.toLowerCase(Locale.ROOT));
            assertThat(Cases.upper(text)).isEqualTo(text.toUpperCase(Locale.ROOT));
        }
    }

    /** The JDK takes minutes over these. */
    @Test
    void takesLongTextsOfLettersThatBecomeTwo() {
        assertThat(Cases.lower("İ".repeat(1 << 20))).hasSize(2 << 20);
        assertThat(Cases.upper("ß".repeat(1 << 20))).hasSize(2 << 20);
    }
}
