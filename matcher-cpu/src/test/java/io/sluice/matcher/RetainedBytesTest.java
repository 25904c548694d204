package io.sluice.matcher;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.internal.match.Engine;
import io.sluice.core.internal.plan.CompiledFilter;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.util.Heap;
import io.sluice.core.internal.util.Meter;
import io.sluice.matcher.internal.CpuEngine;
import io.sluice.matcher.internal.Engines;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntFunction;
import java.util.function.ObjLongConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the estimate of a filter's memory to the real heap. */
@Tag("slow")
class RetainedBytesTest {
    /** The parser's cache. It shares paths only while they stay in it, so the estimate must hold without it. */
    private static final Object[] RECENT_PATHS = recentPaths();

    /** In the texts, @ stands for the filter's number. */
    record Shape(int count, String topic, String filter) {
        @Override
        public String toString() {
            return topic + " " + filter.substring(0, Math.min(filter.length(), 60));
        }
    }

    static Stream<Shape> shapes() {
        return Stream.of(
                new Shape(20_000, "#", ""),
                new Shape(20_000, "devices/d@/state", ""),
                new Shape(20_000, "devices/d@/#", "t > @"),
                new Shape(20_000, "#", "symbol = 'S@' AND price < @.5"),
                new Shape(20_000, "#", "symbol = 'ACME' AND price BETWEEN @ AND 1@ AND size > @"),
                new Shape(20_000, "#", "(a = @ OR b = @) AND (c > @ OR d < @)"),
                new Shape(20_000, "#", "name BETWEEN 'a@' AND 'b@'"),
                new Shape(20_000, "#", "text ILIKE '%word@%'"),
                new Shape(10_000, "#", "f@ = 1"),
                new Shape(10_000, "#", "f@ > 1"),
                new Shape(5000, "#", "f@.a.b.c LIKE '%x%'"),
                new Shape(5000, "#", "LOWER(TRIM(f@)) LIKE 'x%'"),
                new Shape(10_000, "#", "ask - bid > @.25"),
                new Shape(10_000, "#", "ANY(lines WHERE q * p > @ AND sku LIKE 'a%@%z')"),
                new Shape(10_000, "#", "a = @ OR b + c > @"),
                new Shape(5000, "logs/#", "msg REGEXP 'user@ .*(failed|denied)'"),
                new Shape(5000, "#", "msg REGEXP 'a@'"),
                new Shape(100, "#", "msg REGEXP '[a-z]{0,1000}@'"),
                new Shape(100, "#", "msg REGEXP '(ab|c){500}@'"),
                new Shape(300, "#", "msg REGEXP '\\pL\\pL\\PL@'"),
                new Shape(100, "#", "x IN (" + many(1000, ",", i -> "@" + (1000 + i)) + ")"),
                new Shape(100, "#", "x IN (" + many(1000, ",", i -> "'customer-@-" + i + "'") + ")"),
                new Shape(2000, "#", "y > @ AND x IN (" + many(100, ",", String::valueOf) + ")"),
                new Shape(2000, "#", "x IN (" + many(100, ",", String::valueOf) + ")"),
                new Shape(50, "#", many(1000, " + ", i -> "f" + i) + " > @"),
                new Shape(50, "#", many(1000, " OR ", i -> "x > @" + i + " AND y < " + i)),
                new Shape(10_000, "#", "$topic[1] = 'd@' AND $body > @"),
                new Shape(5000, "#", "CAST(JSON(f@).a.b AS NUMBER) > 1"),
                new Shape(5000, "#", "SPLIT_PART(host, '-@-', 2) = 'eu'"),
                new Shape(5000, "#", "EXTRACT(HOUR FROM t@ AT TIME ZONE 'Europe/Oslo') = 1"),
                new Shape(5000, "#", "CURRENT_DATE > @"),
                new Shape(5000, "#", "seen < NOW() - INTERVAL '@' SECOND"),
                new Shape(5000, "#", "CASE WHEN u = 'F' THEN t - @ ELSE t END > 30"),
                new Shape(5000, "#", "a = @ AND (b = @ AND c > 1) IS NOT TRUE AND d IS DISTINCT FROM e"),
                new Shape(500, "#", "image ILIKE ANY (" + many(20, ",", i -> "'%tool@-" + i + ".exe'") + ")"),
                new Shape(500, "#", "line LIKE ANY (" + many(10, ",", i -> "'%a@%b" + i + "%'") + ")"),
                new Shape(10_000, "#", "CONTAINS_WORD(text, 'word@')"),
                new Shape(5000, "#", "CONTAINS_WORD($body, 'air to w@ heat pump')"),
                new Shape(250, "#", "IN_CIDR(ip, " + many(50, ",", i -> "'10.@." + i + ".0/24'") + ")"),
                new Shape(5000, "#", "IN_POLYGON(lat, lon, 'POLYGON((10 59, 12.@ 59, 11 61, 10 59))')"),
                new Shape(
                        200,
                        "#",
                        "IN_POLYGON(lat, lon, 'POLYGON((0 9.@, " + many(1000, ",", i -> i / 10.0 + " " + i % 2)
                                + ", 99.9 9, 0 9.@))')"),
                new Shape(
                        500,
                        "#",
                        "IN_POLYGON(lat, lon, 'MULTIPOLYGON("
                                + many(10, ",", i -> "((%d 0, %<d 1.@, 20 0, %<d 0))".formatted(i)) + ")')"),
                new Shape(100, "#", "x = '" + "é".repeat(20_000) + "@'"));
    }

    private static Object[] recentPaths() {
        try {
            var field =
                    Class.forName("io.sluice.core.internal.syntax.PathParser").getDeclaredField("RECENT");
            field.setAccessible(true);
            return (Object[]) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    private static String many(int count, String separator, IntFunction<String> part) {
        return IntStream.range(0, count).mapToObj(part).collect(joining(separator));
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void isALittleAboveTheRealHeap(Shape shape) {
        load(new Shape(1, shape.topic(), shape.filter()), new ArrayList<>());
        List<Object> kept = new ArrayList<>();
        long before = Heap.liveBytes();
        long estimate = load(shape, kept);
        try {
            assertThat((double) estimate / (Heap.liveBytes() - before)).isBetween(0.95, 1.65);
        } finally {
            Reference.reachabilityFence(kept);
        }
    }

    /** Returns the estimate, in which a shared part counts once. */
    private static long load(Shape shape, List<Object> kept) {
        CpuEngine engine = new Engines.Clustering().create(new Engine.Context(new Schema(), new ReentrantLock(), 1));
        kept.add(engine);
        Set<Object> parts = new HashSet<>();
        long[] estimate = {0};
        ObjLongConsumer<Object> once = (part, bytes) -> estimate[0] += parts.add(part) ? bytes : 0;
        for (int id = 0; id < shape.count(); id++) {
            Arrays.fill(RECENT_PATHS, null);
            String number = String.valueOf(id);
            CompiledFilter filter = CompiledFilter.of(
                    shape.topic().replace("@", number), shape.filter().replace("@", number));
            engine.add(id, filter.plan());
            long own = filter.ownBytes(once, once);
            estimate[0] += own;
            Expr check = filter.check();
            if (check != null) {
                kept.add(check);
                if (check.children().size() == 1 && check.children().get(0) instanceof Expr.InPolygon test) {
                    // A large polygon's index is built on its first use.
                    test.area().covers(1, 1, new Meter());
                } else if (check instanceof Expr.Matches matches) {
                    // A regular expression keeps a machine after its first use.
                    matches.pattern().matches("user" + id + " a" + id + "c".repeat(1000), new Meter());
                }
            }
        }
        engine.commit();
        return estimate[0];
    }
}
