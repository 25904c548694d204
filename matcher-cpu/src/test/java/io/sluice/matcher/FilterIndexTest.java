package io.sluice.matcher;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.core.Event;
import io.sluice.core.FilterSyntaxException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class FilterIndexTest {
    private final FilterIndex<String> index = new FilterIndex<>();

    @Test
    void addsReplacesAndRemovesByKey() {
        index.add("cheap", "price < 10");
        index.add("books", "shop/+/books", "");
        assertThat(index.match(Event.json("{\"price\":5}").withTopic("shop/eu/books")))
                .containsExactlyInAnyOrder("cheap", "books");
        index.add("cheap", "price < 3");
        assertThat(index.match("{\"price\":5}")).isEmpty();
        assertThat(index.match("{\"price\":2}")).containsExactly("cheap");
        assertThat(index.remove("cheap")).isTrue();
        assertThat(index.remove("cheap")).isFalse();
        assertThat(index.match("{\"price\":2}")).isEmpty();
        assertThat(index.size()).isEqualTo(1);
    }

    @Test
    void aBadFilterLeavesTheOldOne() {
        index.add("a", "x = 1");
        assertThatThrownBy(() -> index.add("a", "x ==")).isInstanceOf(FilterSyntaxException.class);
        assertThat(index.match("{\"x\":1}")).containsExactly("a");
    }

    @Test
    void everyThreadSeesItsOwnChangesAndOthersSeeNoGap() throws Exception {
        index.add("always", "x >= 0");
        ExecutorService threads = Executors.newFixedThreadPool(4);
        List<Future<?>> runs = new ArrayList<>();
        for (int thread = 0; thread < 4; thread++) {
            int base = thread * 10_000;
            runs.add(threads.submit(() -> {
                for (int x = base; x < base + 1500; x++) {
                    index.add("key " + x, "x BETWEEN " + x + " AND " + x);
                    index.add("always", "x >= -" + x);
                    assertThat(index.match("{\"x\":" + x + "}")).containsExactlyInAnyOrder("always", "key " + x);
                    if (x % 3 == 0) {
                        index.remove("key " + x);
                        assertThat(index.match("{\"x\":" + x + "}")).containsExactly("always");
                    }
                }
            }));
        }
        for (Future<?> run : runs) {
            run.get();
        }
        threads.shutdown();
        assertThat(index.size()).isEqualTo(4001);
    }
}
