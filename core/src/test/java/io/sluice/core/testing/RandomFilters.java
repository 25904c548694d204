package io.sluice.core.testing;

import java.util.List;
import java.util.function.Supplier;

/** Filters drawn from the whole grammar. */
public final class RandomFilters {
    private final Dice dice;
    private final Vocabulary words;

    /** The share, in percent, of filters that are plain conjunctions, from which deep trees grow. */
    private final int plainPercent;

    private int openAnys;

    public RandomFilters(Vocabulary words) {
        this.dice = words.dice();
        this.words = words;
        this.plainPercent = dice.pick(List.of(0, 50, 90));
    }

    public static RandomFilters from(Dice dice) {
        return new RandomFilters(Vocabulary.of(dice));
    }

    public String next() {
        return dice.percent(plainPercent)
                ? dice.some(1, 4, " AND ", this::plain)
                : dice.percent(1) ? "" : condition(dice.below(4));
    }

    public String topicPattern() {
        return dice.percent(80)
                ? "#"
                : dice.some(1, 3, "/", () -> dice.pick("x", "y", "xyzzy-long", "+")) + dice.pick("", "/#", "/");
    }

    private String plain() {
        String name = quoted(words.name());
        return switch (dice.below(7)) {
            case 0 -> name + " = " + literal();
            case 1 -> name + " IN (" + dice.some(1, 4, ", ", words::number) + ")";
            case 2, 3 -> name + " BETWEEN " + words.number() + " AND " + words.number();
            case 4 -> name + dice.pick(" < ", " >= ", " <= ", " > ") + text();
            default -> name + relation() + words.number();
        };
    }

    private String condition(int depth) {
        return switch (depth == 0 ? 7 : dice.below(8)) {
            case 0, 1, 2 -> "(" + dice.some(2, 4, " AND ", () -> condition(depth - 1)) + ")";
            case 3, 4 -> "(" + dice.some(2, 4, " or ", () -> condition(depth - 1)) + ")";
            case 5 -> "NOT (" + condition(depth - 1) + ")";
            case 6 -> any(depth);
            default -> (dice.percent(15) ? "NOT " : "") + predicate();
        };
    }

    private String any(int depth) {
        String array = path();
        openAnys++;
        String condition = condition(depth - 1);
        openAnys--;
        return "ANY(" + array + " WHERE " + condition + ")";
    }

    private String predicate() {
        String not = dice.percent(25) ? " NOT " : " ";
        Supplier<String> sameKind = dice.pick(
                List.<Supplier<String>>of(words::number, words::number, this::text, this::instant, this::operand));
        return switch (dice.below(16)) {
            case 0, 1 -> subject() + not + "BETWEEN " + sameKind.get() + " AND " + sameKind.get();
            case 2, 3 -> subject() + not + "IN (" + dice.some(1, 5, ", ", sameKind) + ")";
            case 4, 5 -> subject() + not + dice.pick("LIKE ", "ILIKE ") + like();
            case 6 -> subject() + not + "REGEXP " + dice.pick("'x+y'", "'^[0-9]'", "'(?i)^x$'", "'z{2}|😀'");
            case 7 -> subject() + " IS" + not + "NULL";
            case 8 ->
                dice.pick(
                        path(),
                        "EXISTS(" + path() + ")",
                        path() + dice.pick(" = TRUE", " <> FALSE"),
                        "TRUE",
                        "FALSE",
                        "COALESCE(" + path() + ", TRUE)",
                        "(" + path() + " > 1) = " + path());
            case 9 ->
                "IN_CIDR(" + subject() + ", "
                        + dice.pick("'10.0.0.0/8'", "'10.0.0.1'", "'0.0.0.0/0'", "'2001:db8::/32'", "'::/0'") + ")";
            case 10 ->
                distance() + dice.pick(relation(), " BETWEEN 1 AND ") + dice.pick("0", "200", "700", "9000", "30000");
            case 11 -> dice.percent(50) ? literal() + not + "IN " + path() : operand() + relation() + operand();
            default -> subject() + relation() + sameKind.get();
        };
    }

    private String distance() {
        String place = path() + ", " + path();
        String centre = words.number() + ", " + words.number();
        return "DISTANCE_KM(" + (dice.percent(50) ? place + ", " + centre : centre + ", " + place) + ")";
    }

    private String like() {
        String pattern = dice.some(0, 3, "", () -> dice.percent(45) ? dice.pick("%", "%", "_", "!%") : words.text());
        return "'" + (dice.percent(30) ? "%" + words.text() + "%" : pattern).replace("'", "''") + "'"
                + dice.pick("", " ESCAPE '!'");
    }

    private String subject() {
        return dice.percent(80) ? path() : call(dice.percent(80) ? path() : call(path()));
    }

    private String operand() {
        return switch (dice.below(9)) {
            case 0 ->
                subject() + dice.pick(" + ", " - ", " * ", " / ", " % ") + (dice.percent(50) ? path() : words.number());
            case 1 -> dice.pick(path(), text()) + " || " + text();
            case 2 ->
                dice.pick(path(), instant()) + dice.pick(" + ", " - ") + "INTERVAL '1' "
                        + dice.pick("DAY", "HOUR", "MINUTE", "SECOND");
            case 3 ->
                dice.pick(
                        "-" + path(),
                        "COALESCE(" + path() + ", " + literal() + ")",
                        "1 + 1",
                        "EPOCH_MILLIS(" + instant() + ")");
            case 4, 5 -> literal();
            default -> subject();
        };
    }

    private String call(String argument) {
        return dice.pick(
                        "LOWER(",
                        "UPPER(",
                        "trim(",
                        "LENGTH(",
                        "ABS(",
                        "SIZE(",
                        "TIMESTAMP(",
                        "EPOCH_MILLIS(",
                        "EPOCH_SECONDS(",
                        "EXTRACT(" + dice.pick("YEAR", "MONTH", "DAY", "HOUR", "MINUTE") + " FROM ")
                + argument + ")";
    }

    private String path() {
        String name = quoted(words.name());
        String root = switch (dice.below(20)) {
            case 0, 1 -> "$body." + name;
            case 2 -> "$header." + name;
            case 3 -> "$topic";
            case 4, 5, 6, 7 -> openAnys > 0 ? "$it" : name;
            default -> name;
        };
        return root
                + (dice.percent(65)
                        ? ""
                        : dice.some(
                                1,
                                2,
                                "",
                                () -> dice.pick(
                                        "." + quoted(words.name()), "." + quoted(words.name()), "[0]", "[1]", "[*]")));
    }

    private String relation() {
        return dice.pick(" = ", " = ", " <> ", " != ", " < ", " <= ", " > ", " >= ");
    }

    private String literal() {
        return dice.percent(50) ? words.number() : dice.percent(80) ? text() : instant();
    }

    private String text() {
        return "'" + words.text().replace("'", "''") + "'";
    }

    private String instant() {
        return dice.pick("DATE '", "TIMESTAMP '") + words.instant() + "'";
    }

    private static String quoted(String name) {
        return name.contains(" ") ? '"' + name + '"' : name;
    }
}
