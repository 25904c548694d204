package io.sluice.broker.internal.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.DiskQuota;
import io.sluice.broker.internal.store.FilterSetStore;
import io.sluice.broker.internal.store.LocalCommitLog;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.SetName;
import io.sluice.broker.internal.store.StoreSettings;
import io.sluice.broker.internal.store.StoredFilter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FilterSetLayersTest {
    /** Their order as UTF-8 is not their order as Java's strings, and some are prefixes of others. */
    private static final List<String> STARTS = List.of("a", "a1", "b", "\uFFEE", "\uD83D\uDE00");

    private final SimulatedClock clock = new SimulatedClock();
    private final SimulatedStore disk = new SimulatedStore(clock);
    private final StoreSettings settings = new StoreSettings(Duration.ZERO, Long.MAX_VALUE, 0);
    private final DiskQuota quota = new DiskQuota(disk, settings, clock);
    private final Database database =
            new Database(disk, new LocalCommitLog(disk), new Offsets(clock), quota, settings, clock);
    private final FilterSetStore store = new FilterSetStore(database, quota);
    private final Map<String, StoredFilter> expected =
            new TreeMap<>(Comparator.comparing(id -> id.getBytes(UTF_8), Arrays::compareUnsigned));

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void layersReadAsOneMapThroughPutsLoadsAndFolds(long seed) {
        Dice dice = new Dice(seed);
        database.checkWritable();
        long first = store.newLayer();
        FilterSetStore.Definition set = new FilterSetStore.Definition(first, new SetName("s", "ann"), List.of(first));
        for (int step = 0; step < 300; step++) {
            StoredFilter filter = anyFilter(dice, step);
            List<Long> layers = new ArrayList<>(set.layers());
            switch (dice.below(6)) {
                case 0 -> {
                    store.put(set, filter);
                    expected.put(filter.id(), filter);
                }
                case 1 -> {
                    store.delete(set, filter.id());
                    expected.remove(filter.id());
                }
                case 2 -> load(dice, step, layers);
                default -> fold(dice, set, layers);
            }
            set = set.withLayers(layers);
            store.define(set);
            assertThat(database.commit()).isNull();
            assertThat(store.get(set, filter.id())).isEqualTo(expected.get(filter.id()));
            assertThat(readAll(set, dice.oneOf(1, 3, 1000))).isEqualTo(List.copyOf(expected.values()));
        }

        long orphan = store.newLayer();
        store.write(orphan, anyFilter(dice, 0));
        database.commit();
        List<Long> orphans = new ArrayList<>();
        FilterSetStore reopened = new FilterSetStore(database, quota);
        reopened.loadLayers(orphans::add);
        assertThat(reopened.definitions()).containsExactly(set);
        assertThat(orphans).containsExactly(orphan);
        assertThat(reopened.newLayer()).isGreaterThan(orphan);
    }

    private void load(Dice dice, int step, List<Long> layers) {
        if (dice.oneIn(15)) {
            layers.forEach(store::deleteLayer);
            layers.clear();
            expected.clear();
        }
        long layer = store.newLayer();
        layers.add(layer);
        for (int i = dice.below(10); i > 0; i--) {
            StoredFilter filter = anyFilter(dice, step);
            store.write(layer, filter);
            expected.put(filter.id(), filter);
        }
    }

    private void fold(Dice dice, FilterSetStore.Definition set, List<Long> layers) {
        if (layers.size() > 1) {
            List<StoredFilter> page = store.page(List.of(layers.get(1)), "", dice.between(1, 8));
            store.fold(set, page);
            if (page.isEmpty()) {
                layers.remove(1);
            }
        }
    }

    private List<StoredFilter> readAll(FilterSetStore.Definition set, int most) {
        List<StoredFilter> all = new ArrayList<>();
        for (List<StoredFilter> page = store.page(set.layers(), "", most);
                !page.isEmpty();
                page = store.page(set.layers(), all.get(all.size() - 1).id(), most)) {
            assertThat(page).hasSizeLessThanOrEqualTo(most);
            all.addAll(page);
        }
        return all;
    }

    /** A few are so long that they cut a page short. */
    private static StoredFilter anyFilter(Dice dice, int step) {
        String text = dice.oneIn(40) ? " ".repeat(600_000) : "";
        return new StoredFilter(
                dice.pick(STARTS) + (dice.oneIn(4) ? "" : dice.below(4)), "#", text, Integer.toString(step), step);
    }
}
