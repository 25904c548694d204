package io.sluice.cli.internal.files;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Objects;
import java.util.function.Function;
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

        /** For the usual notation, less those for its rival. */
        int votes;

        @Nullable
        Notation chosen;

        Evidence(Notation usual, @Nullable Notation given) {
            this.usual = usual;
            this.given = given;
        }

        @Nullable
        Notation own() {
            return given != null || votes == 0 ? given : votes > 0 ? usual : usual.rival();
        }
    }

    /** A cell's value and, if it has two, what to tell the user. */
    record Reading(String value, @Nullable String doubt) {}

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
        if (!cell.isEmpty()) {
            filled++;
            survey(cell, numbers);
            survey(cell, dates);
        }
    }

    /** Whether a further survey could tell what its cells mean. */
    boolean isInDoubt() {
        return Stream.of(numbers, dates).anyMatch(kind -> holds(kind) && kind.ambiguous > 0 && kind.chosen == null);
    }

    /** Null if the cell stands as it is. */
    @Nullable
    Reading read(String cell) {
        Reading number = holds(numbers) && !isPlainNumber(cell) ? read(cell, numbers) : null;
        return number == null && holds(dates) ? read(cell, dates) : number;
    }

    private static void settle(List<Column> columns, Function<Column, Evidence> kind) {
        List<Notation> shown = columns.stream()
                .filter(column -> column.holds(kind.apply(column)))
                .map(column -> kind.apply(column).own())
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        columns.stream().map(kind).forEach(evidence -> {
            evidence.chosen = evidence.own() == null && shown.size() == 1 ? shown.get(0) : evidence.own();
        });
    }

    private void survey(String cell, Evidence kind) {
        String usual = read(cell, kind.usual, kind);
        String rival = read(cell, kind.usual.rival(), kind);
        kind.readable += usual != null || rival != null ? 1 : 0;
        if (usual != null && rival != null) {
            kind.ambiguous += usual.equals(rival) ? 0 : 1;
        } else if (!isBarePoint(cell) || Notation.COMMA.read(cell, false) == null) {
            kind.votes += (usual != null ? 1 : 0) - (rival != null ? 1 : 0);
        }
    }

    private @Nullable Reading read(String cell, Evidence kind) {
        if (kind.chosen != null) {
            String value = kind.chosen.read(cell, kind.given != null);
            return value == null ? null : new Reading(value, null);
        }
        String usual = read(cell, kind.usual, kind);
        String rival = read(cell, kind.usual.rival(), kind);
        if (usual == null || rival == null || usual.equals(rival)) {
            return usual == null && rival == null
                    ? null
                    : new Reading(usual != null ? usual : requireNonNull(rival), null);
        }
        return new Reading(
                cell,
                "'" + cell + "' in the column '" + name + "' could be " + usual + " or " + rival
                        + ", so such cells are left as they are; give " + kind.usual.option() + " or "
                        + kind.usual.rival().option());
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
