package io.sluice.core.testing;

import java.util.List;
import java.util.function.Supplier;

/** Filters drawn from the whole grammar. */
public final class RandomFilters {
    private final Dice dice;
    private final Vocabulary words;
    private final RandomPolygons polygons;

    /** The share, in percent, of filters that are plain conjunctions, from which deep trees grow. */
    private final int plainPercent;

    private int openAnys;

    public RandomFilters(Vocabulary words) {
        this.dice = words.dice();
        this.words = words;
        this.polygons = new RandomPolygons(dice);
        this.plainPercent = dice.pick(List.of(0, 50, 90));
    }

    public static RandomFilters from(Dice dice) {
        return new RandomFilters(Vocabulary.of(dice));
    }

    public String next() {
        String filter = dice.percent(plainPercent)
                ? dice.some(1, 4, " AND ", this::plain)
                : dice.percent(1) ? "" : condition(dice.below(4));
        return dice.percent(97) ? filter : dice.pick("/* it's */ ", "-- x\n") + filter + dice.pick("", " -- 1");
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
            case 5 ->
                dice.percent(60) ? "NOT (" + condition(depth - 1) + ")" : "(" + condition(depth - 1) + ")" + isTruth();
            case 6 -> any(depth);
            default -> (dice.percent(15) ? "NOT " : "") + predicate();
        };
    }

    private String any(int depth) {
        String array = dice.percent(20) ? json(place()) : path();
        openAnys++;
        String condition = condition(depth - 1);
        openAnys--;
        return "ANY(" + array + " WHERE " + condition + ")";
    }

    private String predicate() {
        String not = dice.percent(25) ? " NOT " : " ";
        Supplier<String> sameKind = dice.pick(
                List.<Supplier<String>>of(words::number, words::number, this::text, this::instant, this::operand));
        return switch (dice.below(26)) {
            case 0, 1 -> subject() + not + "BETWEEN " + sameKind.get() + " AND " + sameKind.get();
            case 2, 3 -> subject() + not + "IN (" + dice.some(1, 5, ", ", sameKind) + ")";
            case 4, 5 -> subject() + not + dice.pick("LIKE ", "ILIKE ") + like() + escape();
            case 6 -> subject() + not + "REGEXP " + regex();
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
            case 9 -> "IN_CIDR(" + subject() + ", " + dice.some(1, 3, ", ", this::network) + ")";
            case 12 -> subject() + patternList(not);
            case 13, 14 -> "CONTAINS_WORD(" + (dice.percent(30) ? "$body" : subject()) + ", '" + words.phrase(3) + "')";
            case 15 -> "IN_POLYGON(" + coordinate() + ", " + coordinate() + ", '" + polygons.next() + "')";
            case 16 -> (dice.percent(50) ? subject() : "(" + predicate() + ")") + isTruth();
            case 17 ->
                subject() + " IS" + not + "DISTINCT FROM "
                        + (dice.percent(20) ? dice.pick("NULL", "TRUE") : sameKind.get());
            case 18 -> clock() + relation() + dice.pick(instant(), text(), path());
            case 19 -> dice.pick("EXISTS(" + json(path()) + ")", "CAST(" + subject() + " AS BOOLEAN)", json(path()));
            case 10 ->
                distance() + dice.pick(relation(), " BETWEEN 1 AND ") + dice.pick("0", "200", "700", "9000", "30000");
            case 11 -> dice.percent(50) ? literal() + not + "IN " + path() : operand() + relation() + operand();
            default -> subject() + relation() + sameKind.get();
        };
    }

    private String isTruth() {
        return dice.pick(" IS TRUE", " IS NOT TRUE", " IS NOT TRUE", " IS FALSE", " IS NOT FALSE", " IS UNKNOWN");
    }

    private String network() {
        return dice.pick(
                "'10.0.0.0/8'",
                "'10.0.0.1'",
                "'0.0.0.0/0'",
                "'2001:db8::/32'",
                "'::/0'",
                "'::ffff:0:0/96'",
                "'::ffff:10.0.0.0/104'");
    }

    private String coordinate() {
        return dice.percent(70) ? quoted(words.name()) : dice.percent(50) ? subject() : words.number();
    }

    private String patternList(String not) {
        String operator = dice.pick("LIKE", "ILIKE", "REGEXP");
        boolean isRegex = operator.equals("REGEXP");
        return not + operator + (not.isBlank() && dice.percent(70) ? " ANY (" : " ALL (")
                + dice.some(1, 4, ", ", isRegex ? this::regex : this::like) + ")" + (isRegex ? "" : escape());
    }

    private String regex() {
        if (dice.percent(50)) {
            return "'" + new RandomRegexes(dice).pattern() + "'";
        }
        return dice.pick("'x+y'", "'^[0-9]'", "'(?i)^x$'", "'z{2}|😀'");
    }

    private String escape() {
        return dice.pick("", " ESCAPE '!'");
    }

    private String clock() {
        return dice.pick("NOW()", words.clockName(), words.clockName(), "NOW() - INTERVAL '2' HOUR");
    }

    private String distance() {
        String place = path() + ", " + path();
        String centre = words.number() + ", " + words.number();
        return "DISTANCE_KM(" + (dice.percent(50) ? place + ", " + centre : centre + ", " + place) + ")";
    }

    private String like() {
        String pattern = dice.some(0, 3, "", () -> dice.percent(45) ? dice.pick("%", "%", "_", "!%") : words.text());
        return "'" + (dice.percent(30) ? "%" + words.text() + "%" : pattern).replace("'", "''") + "'";
    }

    private String subject() {
        return dice.percent(75) ? place() : call(dice.percent(80) ? place() : call(place()));
    }

    private String place() {
        return dice.percent(88) ? path() : dice.percent(85) ? json(path()) : json(json(path()));
    }

    private String json(String text) {
        return "JSON(" + text + ")" + steps(dice.percent(80));
    }

    private String cases() {
        Supplier<String> result = () -> dice.percent(50) ? literal() : "(" + subject() + ")";
        boolean isSimple = dice.percent(40);
        return "CASE " + (isSimple ? "(" + subject() + ") " : "")
                + dice.some(1, 2, " ", () -> "WHEN " + (isSimple ? literal() : plain()) + " THEN " + result.get())
                + (dice.percent(60) ? " ELSE " + result.get() : "") + " END";
    }

    private String operand() {
        return switch (dice.below(12)) {
            case 6 -> cases();
            case 7 ->
                dice.pick("CONCAT(", "LEAST(", "GREATEST(")
                        + dice.some(1, 3, ", ", () -> dice.percent(70) ? subject() : literal()) + ")";
            case 8 ->
                dice.percent(30)
                        ? dice.pick("0x1F", "0x1", clock())
                        : call(dice.pick("(" + words.number() + " + 0)", "(" + text() + " || '')"));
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
        return switch (dice.below(10)) {
            case 0, 1 ->
                "CAST(" + argument + " AS "
                        + dice.pick(
                                "NUMBER",
                                "NUMBER",
                                "INTEGER",
                                "TEXT",
                                "BOOLEAN",
                                "TIMESTAMP",
                                "DATE",
                                "VARCHAR(1)",
                                "DECIMAL(5, 1)")
                        + ")";
            case 2 -> textCall(argument);
            case 3 -> dice.pick("ROUND(", "POWER(", "BIT_AND(") + argument + ", " + smallNumber() + ")";
            case 4 -> localTimeCall(argument);
            default -> unaryCall(argument);
        };
    }

    private String localTimeCall(String argument) {
        String zoned = argument + " AT TIME ZONE " + dice.pick("'Europe/Oslo'", "'-03:30'");
        String local = dice.percent(20) ? "(" + zoned + ")" : zoned;
        return dice.percent(25) ? "CAST(" + local + " AS DATE)" : openExtract() + local + ")";
    }

    private String openExtract() {
        return "EXTRACT(" + dice.pick("YEAR", "MONTH", "DAY", "ISODOW", "HOUR", "MINUTE", "SECOND") + " FROM ";
    }

    private String textCall(String argument) {
        String sought = dice.percent(90) ? dice.pick("'x'", "'.'", "'-'", "''") : path();
        return switch (dice.below(4)) {
            case 0 -> dice.pick("LEFT(", "RIGHT(") + argument + ", " + smallNumber() + ")";
            case 1 -> "SUBSTRING(" + argument + ", " + dice.some(1, 2, ", ", this::smallNumber) + ")";
            case 2 -> "SPLIT_PART(" + argument + ", " + sought + ", " + smallNumber() + ")";
            default -> "REPLACE(" + argument + ", " + sought + ", " + dice.pick("'y'", "''") + ")";
        };
    }

    private String smallNumber() {
        return dice.percent(90) ? dice.pick("1", "1", "2", "0", "-1", "0x3") : dice.pick(path(), "1.5", "NULL");
    }

    private String unaryCall(String argument) {
        return dice.pick(
                        dice.pick("FLOOR(", "CEIL(", "ROUND(", "SQRT("),
                        dice.pick("FROM_EPOCH_MILLIS(", "FROM_EPOCH_SECONDS("),
                        "LOWER(",
                        "UPPER(",
                        "trim(",
                        "LENGTH(",
                        "ABS(",
                        "SIZE(",
                        "TIMESTAMP(",
                        "EPOCH_MILLIS(",
                        "EPOCH_SECONDS(",
                        openExtract())
                + argument + ")";
    }

    private String path() {
        String name = quoted(words.name());
        String root = switch (dice.below(24)) {
            case 8, 9 -> "$body";
            case 10 -> "$topic[" + dice.below(3) + "]";
            case 0, 1 -> "$body." + name;
            case 2 -> "$header." + name;
            case 11 -> "$property." + name;
            case 3 -> "$topic";
            case 4, 5, 6, 7 -> openAnys > 0 ? "$it" : name;
            default -> name;
        };
        return dice.percent(3) ? dice.pick("$topic[-1]", "$topic[-2]") : root + steps(dice.percent(35));
    }

    private String steps(boolean any) {
        Supplier<String> step = () -> dice.percent(45) ? "." + quoted(words.name()) : dice.pick("[0]", "[1]", "[*]");
        return !any ? "" : dice.percent(65) ? step.get() : step.get() + step.get();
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
