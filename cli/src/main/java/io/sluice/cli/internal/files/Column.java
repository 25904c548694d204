package io.sluice.cli.internal.files;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How one column of a CSV writes its numbers or dates, as far as a survey of its cells tells. Once that is settled, any
 * thread may use it.
 */
final class Column {
    /** What the cells that only one of two rival notations can read say about them. */
    private static final class Evidence {
        final Notation usual;
        final @Nullable Notation given;
        int readable;
        int ambiguous;

        boolean showsUsual;
        boolean showsRival;

        @Nullable
        Notation chosen;

        /** What the user should know about a choice that the column's own cells do not bear out. */
        @Nullable
        String caveat;

        Evidence(Notation usual, @Nullable Notation given) {
            this.usual = usual;
            this.given = given;
        }

        @Nullable
        Notation own() {
            return given != null || showsUsual == showsRival ? given : showsUsual ? usual : usual.rival();
        }

        boolean showsNeither() {
            return given == null && !showsUsual && !showsRival;
        }
    }

    /** A cell's value, and what to tell the user of it. If it is in doubt, it has been left as it is. */
    record Reading(String value, @Nullable String warning, boolean isInDoubt) {}

    private static final Pattern PLACEHOLDER = Pattern.compile("(?i)#?n/?a|nan|null|none|[-?\u2013]+");

    private final String name;
    private final char separator;
    private final Evidence numbers;
    private final Evidence dates;
    private int filled;

    Column(String name, char separator, Dialect dialect) {
        this.name = name;
        this.separator = separator;
        this.numbers = new Evidence(Notation.POINT, dialect.decimal());
        this.dates = new Evidence(Notation.DAY_FIRST, dialect.dates());
    }

    /** Gives each column the notations that its own cells show or, failing that, those that all the others agree on. */
    static void settle(List<Column> columns) {
        settle(columns, column -> column.numbers);
        settle(columns, column -> column.dates);
    }

    void survey(String cell) {
        if (!cell.isEmpty() && !PLACEHOLDER.matcher(cell).matches()) {
            filled++;
            survey(cell, numbers);
            survey(cell, dates);
        }
    }

    /** Whether a further survey could tell what its cells mean. */
    boolean isInDoubt() {
        return Stream.of(numbers, dates).anyMatch(kind -> holds(kind) && kind.ambiguous > 0 && kind.showsNeither());
    }

    /** Null if the cell stands as it is. */
    @Nullable
    Reading read(String cell) {
        Reading number = holds(numbers) && !isPlainNumber(cell) ? read(cell, numbers) : null;
        return number == null && holds(dates) ? read(cell, dates) : number;
    }

    private static void settle(List<Column> columns, Function<Column, Evidence> kindOf) {
        Map<Notation, String> witnesses = new EnumMap<>(Notation.class);
        for (Column column : columns) {
            Notation own = kindOf.apply(column).own();
            if (own != null && column.holds(kindOf.apply(column))) {
                witnesses.putIfAbsent(own, column.name);
            }
        }
        for (Column column : columns) {
            Evidence kind = kindOf.apply(column);
            kind.chosen = kind.own();
            kind.caveat = null;
            if (kind.showsNeither() && witnesses.size() == 1) {
                kind.chosen = witnesses.keySet().iterator().next();
                kind.caveat = "going by the column '" + witnesses.get(kind.chosen) + "'; "
                        + kind.chosen.rival().option() + " reads it the other way";
            } else if (kind.chosen == Notation.COMMA && witnesses.size() > 1) {
                // It may be a list.
                kind.caveat = "though the column '" + witnesses.get(Notation.POINT)
                        + "' has decimal points; --as-written leaves it";
            }
        }
    }

    private void survey(String cell, Evidence kind) {
        String usual = read(cell, kind.usual, kind);
        String rival = read(cell, kind.usual.rival(), kind);
        kind.readable += usual != null || rival != null ? 1 : 0;
        if (usual != null && rival != null) {
            kind.ambiguous += usual.equals(rival) ? 0 : 1;
        } else if (!isBarePoint(cell) || Notation.COMMA.read(cell, false) == null) {
            kind.showsUsual |= usual != null;
            kind.showsRival |= rival != null;
        }
    }

    private @Nullable Reading read(String cell, Evidence kind) {
        if (kind.chosen != null) {
            return readAsChosen(cell, kind.chosen, kind);
        }
        String usual = read(cell, kind.usual, kind);
        String rival = read(cell, kind.usual.rival(), kind);
        if (usual == null || rival == null || usual.equals(rival)) {
            return usual == null && rival == null
                    ? null
                    : new Reading(usual != null ? usual : requireNonNull(rival), null, false);
        }
        return doubt(cell, "could be " + usual + " or " + rival, kind);
    }

    private @Nullable Reading readAsChosen(String cell, Notation chosen, Evidence kind) {
        String value = read(cell, chosen, kind);
        if (value == null) {
            String other = kind.given == null ? read(cell, chosen.rival(), kind) : null;
            // The survey ended before this cell, so some of those before it may have been misread.
            return other == null || other.equals(cell)
                    ? null
                    : doubt(cell, "is not written like the cells before it", kind);
        }
        boolean isGuess = kind.caveat != null && !value.equals(read(cell, chosen.rival(), kind));
        return new Reading(value, isGuess ? describe(cell) + " is read as " + value + ", " + kind.caveat : null, false);
    }

    private Reading doubt(String cell, String cause, Evidence kind) {
        return new Reading(
                cell,
                describe(cell) + " " + cause + ", so such cells are left as they are; give " + kind.usual.option()
                        + " or " + kind.usual.rival().option(),
                true);
    }

    private String describe(String cell) {
        return "'" + cell + "' in the column '" + name + "'";
    }

    private @Nullable String read(String cell, Notation notation, Evidence kind) {
        return notation == Notation.COMMA && kind.given == null && isBarePoint(cell)
                ? null
                : notation.read(cell, kind.given != null);
    }

    /** Only where semicolons separate is 1.234 likely to be a thousand. */
    private boolean isBarePoint(String cell) {
        return separator != ';' && cell.indexOf('.') >= 0 && cell.indexOf(',') < 0;
    }

    /** A column that the survey found empty may hold anything. */
    private boolean holds(Evidence kind) {
        return filled == 0 || 2 * kind.readable > filled;
    }

    /** Spares most cells the patterns. */
    private boolean isPlainNumber(String cell) {
        for (int i = 0; i < cell.length(); i++) {
            char c = cell.charAt(i);
            if ((c < '0' || c > '9') && c != '-' && (c != '.' || numbers.chosen != Notation.POINT)) {
                return false;
            }
        }
        return true;
    }
}
