package io.sluice.core.internal.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.time.Month;
import java.time.Year;

/** Reads instants. The usual forms, which start with the year, are read without allocating, since that runs for every event. */
public final class Instants {
    public static final long INVALID = Long.MIN_VALUE;
    public static final long MICROS_PER_SECOND = 1_000_000;

    private static final long SECONDS_PER_DAY = 86_400;
    private static final int DAYS_FROM_YEAR_0_TO_1970 = 719_528;
    private static final int MAX_OFFSET_HOURS = 18;

    private static final int MAX_LENGTH = 100;

    private Instants() {}

    /** Returns microseconds since 1970 in UTC, or {@link #INVALID}. */
    public static long parse(byte[] text, int from, int end) {
        long micros = yearFirst(text, from, end);
        return micros != INVALID || !mayBeInstant(text, from, end)
                ? micros
                : InstantForms.parse(new String(text, from, end - from, ISO_8859_1));
    }

    /** Every form has a year of four digits, and one that starts with a name has a space. */
    private static boolean mayBeInstant(byte[] text, int from, int end) {
        if (end - from < "20150520".length() || end - from > MAX_LENGTH) {
            return false;
        }
        boolean hasYear = false;
        boolean lacksSpace = Character.isLetter(text[from] & 0xFF);
        for (int at = from, digits = 0; at < end; at++) {
            digits = isDigit(text[at]) ? digits + 1 : 0;
            hasYear |= digits == 4;
            lacksSpace &= text[at] != ' ';
        }
        return hasYear && !lacksSpace;
    }

    private static long yearFirst(byte[] text, int from, int end) {
        int year = number(text, from, from + 4, end);
        if (year < 0 || from + 4 == end || (text[from + 4] != '-' && text[from + 4] != '/')) {
            return INVALID;
        }
        int monthEnd = digitsEnd(text, from + 5, end);
        int month = shortNumber(text, from + 5, monthEnd);
        if (month < 1 || month > 12 || monthEnd == end || text[monthEnd] != text[from + 4]) {
            return INVALID;
        }
        int dayEnd = digitsEnd(text, monthEnd + 1, end);
        int day = shortNumber(text, monthEnd + 1, dayEnd);
        boolean leap = Year.isLeap(year);
        if (day < 1 || day > Month.of(month).length(leap)) {
            return INVALID;
        }
        int leapDays = (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
        long days = 365L * year + leapDays + Month.of(month).firstDayOfYear(leap) + day - 2 - DAYS_FROM_YEAR_0_TO_1970;
        long midnight = days * SECONDS_PER_DAY * MICROS_PER_SECOND;
        if (dayEnd == end) {
            return midnight;
        }
        byte separator = text[dayEnd];
        long time = separator == 'T' || separator == 't' || separator == ' ' ? time(text, dayEnd + 1, end) : INVALID;
        return time == INVALID ? INVALID : midnight + time;
    }

    private static long time(byte[] text, int from, int end) {
        int at = digitsEnd(text, from, end);
        int hour = shortNumber(text, from, at);
        int minute = sixtieths(text, at, end);
        if (hour < 0 || hour > 23 || minute < 0) {
            return INVALID;
        }
        at += 3;
        long micros = (hour * 3600L + minute * 60L) * MICROS_PER_SECOND;
        int second = sixtieths(text, at, end);
        if (second >= 0) {
            micros += second * MICROS_PER_SECOND;
            at += 3;
            if (at + 1 < end && text[at] == '.' && isDigit(text[at + 1])) {
                at++;
                for (int place = 100_000; at < end && isDigit(text[at]); place /= 10) {
                    micros += (long) (text[at++] - '0') * place;
                }
            }
        }
        long offset = at == end ? 0 : offsetSeconds(text, text[at] == ' ' ? at + 1 : at, end);
        return offset == INVALID ? INVALID : micros - offset * MICROS_PER_SECOND;
    }

    private static long offsetSeconds(byte[] text, int at, int end) {
        int length = end - at;
        if ((length == 1 && (text[at] == 'Z' || text[at] == 'z'))
                || (length == 3 && text[at] == 'U' && text[at + 1] == 'T' && text[at + 2] == 'C')) {
            return 0;
        }
        int hours = number(text, at + 1, at + 3, end);
        int minutes = switch (length) {
            case 3 -> 0;
            case 5 -> number(text, at + 3, end, end);
            case 6 -> sixtieths(text, at + 3, end);
            default -> -1;
        };
        if (hours < 0
                || hours > MAX_OFFSET_HOURS
                || minutes < 0
                || minutes > 59
                || (text[at] != '+' && text[at] != '-')) {
            return INVALID;
        }
        return (text[at] == '-' ? -60L : 60L) * (hours * 60L + minutes);
    }

    /** Reads {@code :NN} below 60, or returns -1. */
    private static int sixtieths(byte[] text, int at, int end) {
        int value = at < end && text[at] == ':' ? number(text, at + 1, at + 3, end) : -1;
        return value < 60 ? value : -1;
    }

    private static int shortNumber(byte[] text, int from, int to) {
        return to - from == 1 || to - from == 2 ? number(text, from, to, to) : -1;
    }

    private static int number(byte[] text, int from, int to, int end) {
        if (to > end) {
            return -1;
        }
        int value = 0;
        for (int i = from; i < to; i++) {
            if (!isDigit(text[i])) {
                return -1;
            }
            value = value * 10 + text[i] - '0';
        }
        return value;
    }

    private static int digitsEnd(byte[] text, int from, int end) {
        int at = from;
        while (at < end && isDigit(text[at])) {
            at++;
        }
        return at;
    }

    private static boolean isDigit(byte b) {
        return b >= '0' && b <= '9';
    }
}
