package io.sluice.core.internal.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.Event;
import io.sluice.core.internal.syntax.Parser;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** The short cuts of reading give what the plain way gives. */
class KeyPredictorTest {
    private static final String USUAL =
            "{\"id\":12, \"a_rather_long_name_of_a_key\":-0.5,\"inner\": {\"x\":\"one\",\"id\":[{\"x\":1},{\"x\":2}]},\"\\u0078\":1e2,\"id\":7}";
    private static final String NOISE = "{}[]\",: \\0.e-x";

    @Test
    void aReaderThatHasLearnedTheKeysAgreesWithANewOne() {
        SplittableRandom random = new SplittableRandom(1);
        Schema schema = new Schema();
        Parser.parse("id = 1 AND inner.x = 1 AND inner.id.x = 1").forEachPath(schema::acquire);
        FieldReader experienced = new FieldReader(schema, true);
        for (int round = 0; round < 20; round++) {
            if (round == 10) {
                Parser.parse("x = 1 AND a_rather_long_name_of_a_key = 1").forEachPath(schema::acquire);
            }
            EventBatch batch = new EventBatch();
            List<String> bodies = new ArrayList<>();
            for (int i = 0; i < 500; i++) {
                bodies.add(random.nextInt(3) > 0 ? USUAL : mutated(random));
                batch.add(Event.json(bodies.get(i)));
            }
            FieldColumns all = experienced.read(batch);
            for (int i = 0; i < bodies.size(); i++) {
                EventBatch one = new EventBatch();
                one.add(Event.json(bodies.get(i)));
                assertThat(entries(all, i))
                        .as(bodies.get(i))
                        .isEqualTo(entries(new FieldReader(schema, true).read(one), 0));
                assertThat(batch.isMalformed(i)).isEqualTo(one.isMalformed(0));
                assertThat(batch.isRepaired(i)).isEqualTo(one.isRepaired(0));
            }
        }
    }

    @Test
    void aShortNumberIsReadTheSameWhateverFollowsIt() {
        SplittableRandom random = new SplittableRandom(2);
        DecimalScanner quick = new DecimalScanner();
        DecimalScanner plain = new DecimalScanner();
        for (int i = 0; i < 100_000; i++) {
            StringBuilder text = new StringBuilder();
            random.ints(random.nextInt(1, 32), 0, 20).forEach(at -> text.append("01234567890099...-e,".charAt(at)));
            int end = random.nextInt(Math.min(15, text.length()) + 1);
            boolean json = random.nextBoolean();
            // Too near the end of its array for the short cut.
            int expected = plain.scan(text.substring(0, end).getBytes(UTF_8), 0, end, json);
            assertThat(quick.scan(text.toString().getBytes(UTF_8), 0, end, json))
                    .as("%s", text)
                    .isEqualTo(expected);
            if (expected >= 0) {
                assertThat(quick.isLong()).isEqualTo(plain.isLong());
                assertThat(quick.payload()).as("%s", text).isEqualTo(plain.payload());
            }
        }
    }

    private static String mutated(SplittableRandom random) {
        StringBuilder text = new StringBuilder(USUAL);
        int at = random.nextInt(text.length());
        char noise = NOISE.charAt(random.nextInt(NOISE.length()));
        switch (random.nextInt(4)) {
            case 0 -> text.setCharAt(at, noise);
            case 1 -> text.insert(at, noise);
            case 2 -> text.deleteCharAt(at);
            default -> text.setLength(at);
        }
        return text.toString();
    }

    private static List<String> entries(FieldColumns columns, int event) {
        List<String> entries = new ArrayList<>();
        for (int entry = columns.firstEntry(event); entry < columns.endOfEntries(event); entry++) {
            if (columns.slot(entry) != FieldColumns.REPLACED) {
                entries.add(columns.slot(entry) + "=" + columns.value(entry));
            }
        }
        return entries;
    }
}
