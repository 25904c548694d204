package io.sluice.cli.internal.files;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.Month;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A local way to write numbers or dates. Each has a rival, under which the same text can mean something else. */
public enum Notation {
    /** 1,234.5 */
    POINT,
    /** 1.234,5 */
    COMMA,
    DAY_FIRST,
    MONTH_FIRST;

    private static final Pattern WITH_POINT = numbers("\\.", ",");
    private static final Pattern WITH_COMMA = numbers(",", "\\.");
    private static final Pattern ADDRESS = Pattern.compile("[0-9]{1,3}(\\.[0-9]{3}){3}");

    private static final String MONTHS = "janfebmaraprmayjunjulaugsepoctnovdec";
    private static final String TIME =
            "(?:(?:,? +|T)(?<hour>[0-9]{1,2})(?<minutes>:[0-9]{2}(?::[0-9]{2}(?:\\.[0-9]+)?)?)(?:\\h?(?<half>[AP])M)?(?<zone> ?(?:Z|[-+][0-9:]{2,5}))?)?";
    private static final Pattern DATE = Pattern.compile(
            "(?<first>[0-9]{1,2}|[a-z]{3,9})(?<sign>[-/. ])(?<second>[0-9]{1,2}|[a-z]{3,9}),?\\k<sign>(?<year>[0-9]{4}|[0-9]{2})"
                    + TIME,
            Pattern.CASE_INSENSITIVE);

    /** As POSIX has it. */
    private static final int FIRST_SHORT_YEAR = 1969;

    Notation rival() {
        return switch (this) {
            case POINT -> COMMA;
            case COMMA -> POINT;
            case DAY_FIRST -> MONTH_FIRST;
            case MONTH_FIRST -> DAY_FIRST;
        };
    }

    /** The option that chooses it. */
    String option() {
        return (this == POINT || this == COMMA ? "--decimal " : "--dates ")
                + name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /**
     * The text as filters read it, or null if it is not in this notation.
     *
     * @param isGiven whether the user chose the notation. Only then can a year have two digits, since 1.2.24 may be a version.
     */
    @Nullable
    String read(String text, boolean isGiven) {
        return this == POINT || this == COMMA ? number(text) : date(text, isGiven);
    }

    private @Nullable String number(String text) {
        Matcher parts = (this == POINT ? WITH_POINT : WITH_COMMA).matcher(text);
        if (!parts.matches() || ADDRESS.matcher(text).matches()) {
            return null;
        }
        StringBuilder plain = new StringBuilder(parts.group("sign").replace('\u2212', '-'));
        parts.group("whole").chars().filter(c -> c >= '0' && c <= '9').forEach(plain::appendCodePoint);
        return plain.append(parts.group("rest").replace(',', '.')).toString();
    }

    private @Nullable String date(String text, boolean isGiven) {
        Matcher parts = DATE.matcher(text);
        if (!parts.matches()) {
            return null;
        }
        String first = parts.group("first");
        String second = parts.group("second");
        boolean namesMonth = !isNumber(first) || !isNumber(second);
        // Those who write points put the day first.
        boolean isDayFirst = namesMonth
                ? isNumber(first)
                : this == DAY_FIRST || (!isGiven && parts.group("sign").equals("."));
        String day = isDayFirst ? first : second;
        int year = Integer.parseInt(parts.group("year"));
        boolean isShort = parts.group("year").length() == 2;
        if (!isNumber(day)
                || (isShort && !isGiven)
                || (!namesMonth && parts.group("sign").equals(" "))) {
            return null;
        }
        try {
            return LocalDate.of(
                            isShort ? FIRST_SHORT_YEAR + Math.floorMod(year - FIRST_SHORT_YEAR, 100) : year,
                            month(isDayFirst ? second : first),
                            Integer.parseInt(day))
                    + time(parts);
        } catch (DateTimeException noSuchDay) {
            return null;
        }
    }

    private static String time(Matcher parts) {
        if (parts.group("hour") == null) {
            return "";
        }
        int hour = Integer.parseInt(parts.group("hour"));
        if (parts.group("half") != null) {
            hour = hour % 12 + (parts.group("half").equalsIgnoreCase("p") ? 12 : 0);
        }
        return (hour < 10 ? " 0" : " ")
                + hour
                + parts.group("minutes")
                + Objects.requireNonNullElse(parts.group("zone"), "");
    }

    /** Is 0 for a word that is no English month. */
    private static int month(String text) {
        if (isNumber(text)) {
            return Integer.parseInt(text);
        }
        int month = MONTHS.indexOf(text.substring(0, 3).toLowerCase(Locale.ROOT)) / 3 + 1;
        return Month.of(month).name().startsWith(text.toUpperCase(Locale.ROOT)) ? month : 0;
    }

    private static boolean isNumber(String part) {
        return part.charAt(0) <= '9';
    }

    /** Plain spaces group digits only before a fraction, or telephone numbers would pass. */
    private static Pattern numbers(String mark, String grouping) {
        return Pattern.compile("(?<sign>[-+\u2212]?)(?<whole>[0-9]+|(?=" + mark + "[0-9])"
                + "|[1-9][0-9]{0,2}(?:(?:[" + grouping + "'\u2019\u00A0\u202F][0-9]{3})++|(?: [0-9]{3})++(?=" + mark
                + ")))"
                + "(?<rest>(?:" + mark + "[0-9]+)?(?:[eE][-+]?[0-9]+)?)");
    }
}
