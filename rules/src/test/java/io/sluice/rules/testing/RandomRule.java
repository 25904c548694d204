package io.sluice.rules.testing;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.sluice.core.testing.Dice;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A seeded statement, with a plain reference for its rows that shares no code with the module. It looks at all events at once. */
public final class RandomRule {
    /** What a run should give. The rows are {@link Cells}, sorted. */
    public record Expected(List<String> rows, long late) {}

    private enum Kind {
        EACH,
        TOTAL,
        TUMBLING,
        HOPPING,
        SLIDING,
        SESSION,
        CHANGE,
        THROTTLE,
        SILENCE,
        FOLLOWED,
        NOT_FOLLOWED
    }

    /** A piece of a statement, with its meaning. */
    private record Part<T>(String text, T meaning) {}

    /** A row, with the watermark at which it is given, in half milliseconds: an odd one is just after a millisecond. */
    private record Due(long at, List<?> cells) {}

    private static final List<Part<Predicate<Sample>>> FILTERS = List.of(
            new Part<>("", sample -> true),
            new Part<>("kind > 0", sample -> sample.kind() > 0),
            new Part<>("kind IN (0, 1)", sample -> sample.kind() < 2),
            new Part<>("v >= 1 OR kind = 3", sample -> sample.number() >= 1 || sample.kind() == 3));
    private static final List<Part<BiPredicate<Sample, Sample>>> RELATIONS = List.of(
            new Part<>("TRUE", (first, later) -> true),
            new Part<>("v > $first.v", (first, later) -> later.number() > first.number()),
            new Part<>("kind <> $first.kind", (first, later) -> later.kind() != first.kind()));
    private static final List<Part<Function<Sample, List<?>>>> KEYS = List.of(
            new Part<>("", sample -> List.of()),
            new Part<>("k", sample -> Arrays.asList(sample.k())),
            new Part<>("k, kind % 2", sample -> Arrays.asList(sample.k(), sample.kind() % 2)));
    private static final List<Part<Function<List<Sample>, Object>>> AGGREGATES = List.of(
            new Part<>("COUNT(*)", List::size),
            new Part<>("COUNT(v)", group -> values(group).count()),
            new Part<>("COUNT(DISTINCT v)", group -> values(group).distinct().count()),
            new Part<>("SUM(v)", group -> numbers(group).reduce(Double::sum).orElse(null)),
            new Part<>("AVG(v)", RandomRule::mean),
            new Part<>("MIN(v)", group -> numbers(group).min(Double::compare).orElse(null)),
            new Part<>(
                    "MAX(v) + 1",
                    group -> numbers(group)
                            .max(Double::compare)
                            .map(most -> most + 1)
                            .orElse(null)),
            new Part<>("STDDEV(v)", RandomRule::deviation),
            new Part<>("FIRST(v)", group -> values(group).findFirst().orElse(null)),
            new Part<>("LAST(id)", group -> group.isEmpty() ? null : last(group).id()));

    private final Kind kind;
    private final boolean hasOwnTime;
    private final Part<Predicate<Sample>> where;
    private final Part<Predicate<Sample>> follower;
    private final Part<BiPredicate<Sample, Sample>> relation;
    private final Part<Function<Sample, List<?>>> keys;
    private final List<Part<Function<List<Sample>, Object>>> aggregates = new ArrayList<>();
    private final long lateness;
    private final long duration;
    private final long hop;
    private final int most;
    /** For HAVING, which is left out at zero. */
    private final int leastCount;

    /** Without its own time, it goes by when events arrive. With {@code isEndless}, it can be a live rule. */
    public RandomRule(Dice dice, boolean hasOwnTime, boolean isEndless) {
        this.hasOwnTime = hasOwnTime;
        kind = dice.pick(Stream.of(Kind.values())
                .filter(each -> each != Kind.TOTAL || !isEndless)
                .toList());
        where = dice.pick(FILTERS);
        follower = dice.pick(FILTERS);
        relation = dice.pick(RELATIONS);
        keys = dice.pick(KEYS);
        for (int count = 1 + dice.below(4); count > 0; count--) {
            aggregates.add(dice.pick(AGGREGATES));
        }
        lateness = hasOwnTime ? 1000L * dice.pick(List.of(0, 1, 3, 5)) : 0;
        duration = 1000L * dice.pick(List.of(1, 2, 3, 7, 20));
        hop = kind == Kind.TUMBLING ? duration : 1000L * (1 + dice.below(4));
        most = 1 + dice.below(3);
        leastCount = dice.percent(30) ? 2 : 0;
    }

    /** {@code from} is the FROM part, or empty. INTO may be added at the end. */
    public String statement(String from) {
        boolean hasGroups = kind.compareTo(Kind.TOTAL) >= 0 && kind.compareTo(Kind.SESSION) <= 0;
        return "SELECT " + columns() + " " + from + prefixed(" WHERE ", where.text)
                + (hasOwnTime ? " TIME BY at LATENESS " + seconds(lateness) : "")
                + prefixed(" GROUP BY ", keys.text) + " " + clause()
                + (hasGroups && leastCount > 0 ? " HAVING COUNT(*) >= " + leastCount : "");
    }

    /** For an input that has ended. */
    public Expected atEnd(List<Sample> arrivals) {
        boolean isAbsence = kind == Kind.SILENCE || kind == Kind.NOT_FOLLOWED;
        return expected(arrivals, greatest -> isAbsence ? 2 * greatest + 1 : Long.MAX_VALUE);
    }

    /** For an input that goes on. {@code nowMillis} is the watermark of a rule without its own time. */
    public Expected soFar(List<Sample> arrivals, long nowMillis) {
        return expected(arrivals, greatest -> 2 * (hasOwnTime ? greatest - lateness : nowMillis));
    }

    private Expected expected(List<Sample> arrivals, LongUnaryOperator horizonOfGreatest) {
        List<Sample> taken = new ArrayList<>();
        long greatest = Integer.MIN_VALUE;
        long late = 0;
        for (Sample sample : arrivals) {
            if (!where.meaning.test(sample) && !(isSequence() && follower.meaning.test(sample))) {
                continue;
            }
            if (sample.millis() < greatest - lateness) {
                late++;
            } else {
                taken.add(sample);
                greatest = Math.max(greatest, sample.millis());
            }
        }
        taken.sort(Comparator.comparingLong(Sample::millis));
        Map<List<?>, List<Sample>> byKey = new HashMap<>(taken.stream().collect(groupingBy(keys.meaning)));
        if (kind == Kind.TOTAL && keys.text.isEmpty()) {
            byKey.putIfAbsent(List.of(), List.of());
        }
        List<Due> rows = new ArrayList<>();
        byKey.forEach((key, events) -> addRows(key, events, rows));
        long horizon = horizonOfGreatest.applyAsLong(greatest);
        return new Expected(
                rows.stream()
                        .filter(row -> row.at <= horizon)
                        .map(row -> Cells.of(row.cells))
                        .sorted()
                        .toList(),
                late);
    }

    private void addRows(List<?> key, List<Sample> events, List<Due> rows) {
        if (kind == Kind.TOTAL) {
            addGroup(Long.MAX_VALUE / 2, key, events, rows);
        } else if (kind == Kind.TUMBLING || kind == Kind.HOPPING) {
            long first = Math.floorDiv(events.get(0).millis() - duration, hop) * hop;
            for (long start = first; start <= last(events).millis(); start += hop) {
                addWindow(key, start, start + duration, between(events, start, start + duration), rows);
            }
        } else if (kind == Kind.SESSION) {
            for (int start = 0, end = 1; end <= events.size(); end++) {
                long closes = events.get(end - 1).millis() + duration;
                if (end == events.size() || events.get(end).millis() >= closes) {
                    addWindow(key, events.get(start).millis(), closes, events.subList(start, end), rows);
                    start = end;
                }
            }
        } else {
            List<Sample> given = new ArrayList<>();
            for (int i = 0; i < events.size(); i++) {
                addRowOfEvent(events.subList(0, i + 1), events.subList(i + 1, events.size()), given, rows);
            }
        }
    }

    /** For the last event of {@code upTo}. */
    private void addRowOfEvent(List<Sample> upTo, List<Sample> after, List<Sample> given, List<Due> rows) {
        Sample event = last(upTo);
        long time = event.millis();
        if (kind == Kind.SLIDING) {
            addGroup(time, List.of(event.id()), between(upTo, time - duration + 1, time + 1), rows);
            return;
        }
        Sample next = between(after, time, time + duration + 1).stream()
                .filter(later -> follower.meaning.test(later) && relation.meaning.test(event, later))
                .findFirst()
                .orElse(null);
        boolean isGiven = switch (kind) {
            case CHANGE ->
                upTo.size() == 1 || !Objects.equals(upTo.get(upTo.size() - 2).v(), event.v());
            case THROTTLE -> between(given, time - duration + 1, time + 1).size() < most;
            case SILENCE -> between(after, time, time + duration).isEmpty();
            case FOLLOWED -> where.meaning.test(event) && next != null;
            case NOT_FOLLOWED -> where.meaning.test(event) && next == null;
            default -> true;
        };
        if (isGiven) {
            given.add(event);
            rows.add(
                    switch (kind) {
                        case FOLLOWED -> new Due(2 * next.millis(), List.of(event.id(), next.id()));
                        case SILENCE -> new Due(2 * (time + duration), Arrays.asList(event.id(), event.v()));
                        case NOT_FOLLOWED -> new Due(2 * (time + duration) + 1, Arrays.asList(event.id(), event.v()));
                        default -> new Due(2 * time, Arrays.asList(event.id(), event.v()));
                    });
        }
    }

    private void addWindow(List<?> key, long start, long end, List<Sample> group, List<Due> rows) {
        List<Object> head = new ArrayList<>(key);
        head.addAll(List.of(Instant.ofEpochMilli(start), Instant.ofEpochMilli(end)));
        if (!group.isEmpty()) {
            addGroup(end, head, group, rows);
        }
    }

    private void addGroup(long dueMillis, List<?> head, List<Sample> group, List<Due> rows) {
        List<Object> cells = new ArrayList<>(head);
        aggregates.forEach(aggregate -> cells.add(aggregate.meaning.apply(group)));
        if (group.size() >= leastCount) {
            rows.add(new Due(2 * dueMillis, cells));
        }
    }

    private String columns() {
        String results = IntStream.range(0, aggregates.size())
                .mapToObj(i -> aggregates.get(i).text + " AS a" + i)
                .collect(joining(", "));
        String head = keys.text.isEmpty() ? "" : keys.text + ", ";
        return switch (kind) {
            case TOTAL -> head + results;
            case TUMBLING, HOPPING, SESSION -> head + "$window.start, $window.end, " + results;
            case SLIDING -> "id, " + results;
            case FOLLOWED -> "$first.id AS earlier, id";
            default -> "id, v";
        };
    }

    private String clause() {
        String sequence = "FOLLOWED BY " + (follower.text.isEmpty() ? "" : "(" + follower.text + ") AND ")
                + relation.text + " WITHIN ";
        return switch (kind) {
            case EACH, TOTAL -> "";
            case TUMBLING, SLIDING, SESSION -> "WINDOW " + kind + " " + seconds(duration);
            case HOPPING -> "WINDOW HOPPING " + seconds(duration) + " EVERY " + seconds(hop);
            case CHANGE -> "ON CHANGE OF v";
            case THROTTLE -> "AT MOST " + most + " PER " + seconds(duration);
            case SILENCE -> "SILENT FOR " + seconds(duration);
            case FOLLOWED -> sequence + seconds(duration);
            case NOT_FOLLOWED -> "NOT " + sequence + seconds(duration);
        };
    }

    private boolean isSequence() {
        return kind == Kind.FOLLOWED || kind == Kind.NOT_FOLLOWED;
    }

    private static List<Sample> between(List<Sample> events, long start, long end) {
        return events.stream()
                .filter(event -> event.millis() >= start && event.millis() < end)
                .toList();
    }

    private static Stream<Object> values(List<Sample> group) {
        return group.stream().map(Sample::v).filter(Objects::nonNull);
    }

    private static Stream<Double> numbers(List<Sample> group) {
        return group.stream().map(Sample::number).filter(number -> !number.isNaN());
    }

    private static Double mean(List<Sample> group) {
        return numbers(group)
                .reduce(Double::sum)
                .map(sum -> sum / (double) numbers(group).count())
                .orElse(null);
    }

    private static Double deviation(List<Sample> group) {
        long count = numbers(group).count();
        Double mean = mean(group);
        double squares =
                numbers(group).mapToDouble(number -> Math.pow(number - mean, 2)).sum();
        return count < 2 ? null : Math.sqrt(squares / (double) (count - 1));
    }

    private static Sample last(List<Sample> events) {
        return events.get(events.size() - 1);
    }

    private static String seconds(long millis) {
        return millis / 1000 + " SECONDS";
    }

    private static String prefixed(String prefix, String text) {
        return text.isEmpty() ? "" : prefix + text;
    }
}
