package io.sluice.broker.internal.sets;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.routing.PreparedFilter;
import io.sluice.broker.internal.routing.SetFilter;
import io.sluice.broker.internal.store.StoredFilter;
import io.sluice.core.internal.plan.CompiledFilter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FilterTableTest {
    private static final PreparedFilter ANYTHING =
            new PreparedFilter(CompiledFilter.of("#", "").plan(), null, true, 0, 0, null, 0, 0, false, false);

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void itAgreesWithAMapAsItGrowsAndShrinksAndForgetsNoExpiry(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        FilterTable table = new FilterTable(random.nextLong());
        Map<String, SetFilter> expected = new HashMap<>();
        int ids = 1 << random.nextInt(3, 10);
        SetFilter.Packer packer = new SetFilter.Packer(12_000);
        int sweptTo = 0;
        for (int step = 0; step < 12_000; step++) {
            String id = "é" + random.nextInt(ids);
            boolean isGrowing = step / 3000 % 2 == 0;
            if (random.nextInt(50) < (isGrowing ? 40 : 1)) {
                SetFilter filter = packer.pack(new StoredFilter(id, "#", "", "1", random.nextInt(1000)), ANYTHING);
                assertThat(table.put(filter)).isSameAs(expected.put(id, filter));
            } else {
                assertThat(table.remove(id)).isSameAs(expected.remove(id));
            }
            assertThat(table.get(id)).isSameAs(expected.get(id));

            // A sweep goes on between the changes, as that of SetExpiry does.
            if (sweptTo == 0) {
                table.beginSweep();
            }
            for (int end = Math.min(table.size(), sweptTo + 3); sweptTo < end; sweptTo++) {
                table.noteExpiry(table.at(sweptTo).expiresAtMillis());
            }
            if (sweptTo >= table.size()) {
                sweptTo = 0;
                assertThat(expected.values())
                        .noneMatch(each ->
                                each.expiresAtMillis() != 0 && each.expiresAtMillis() < table.earliestExpiryMillis());
                assertThat(new HashSet<>(table.toList()).equals(new HashSet<>(expected.values())))
                        .isTrue();
                assertThat(table.size()).isEqualTo(expected.size());
            }
        }
    }
}
