package io.sluice.cli.internal.files;

import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Parser;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One line of a filters file. Only a line of JSON can have a topic pattern, a payload or an expiry.
 *
 * @param columns turns a column of the filter into one of the line
 * @param payload JSON
 * @param expires a time or an age, as it was written
 */
public record FilterLine(
        long number,
        String id,
        String filter,
        IntUnaryOperator columns,
        @Nullable String topic,
        @Nullable String payload,
        @Nullable String expires) {
    /** What is wrong with a line. The message starts with the column. */
    static final class Fault extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Fault(int column, String cause) {
            super(column + ": " + cause, null, false, false);
        }
    }

    /** An id as a CSV has it. No filter starts so. */
    private static final Pattern ID_CELL =
            Pattern.compile("(\"[^\"]*+\"|[\\p{L}\\p{N}_.:/@+-]++)[,;]|[\\p{L}\\p{N}_.:/ -]++;");

    /** Reads {@code ID<TAB>FILTER} or {@code FILTER}. */
    static FilterLine ofText(long number, String line) {
        int tab = endOfId(line);
        String name = line.substring(0, Math.max(0, tab)).strip();
        if (name.length() > 2 && name.startsWith("\"") && name.endsWith("\"") && line.startsWith("\"", tab + 1)) {
            name = name.substring(1, name.length() - 1).replace("\"\"", "\"");
        }
        int before = line.codePointCount(0, tab + 1);
        return new FilterLine(
                number,
                name.isEmpty() ? Long.toString(number) : name,
                unquoted(line.substring(tab + 1)),
                column -> before + column,
                null,
                null,
                null);
    }

    Fault faultOf(FilterSyntaxException error) {
        return new Fault(columns.applyAsInt(error.column()), error.reason() + "\n" + error.excerpt());
    }

    /** Where the separator after an id is, or -1. */
    private static int endOfId(String line) {
        int tab = line.indexOf('\t');
        Matcher cell = tab < 0 ? ID_CELL.matcher(line) : null;
        return cell != null && cell.lookingAt() ? cell.end() - 1 : tab;
    }

    /** A spreadsheet puts quotes around a cell, which makes the whole filter one name. */
    private static String unquoted(String filter) {
        try {
            return filter.startsWith("\"")
                            && Parser.parse(filter) instanceof Expr.Holds holds
                            && holds.subject() instanceof FieldPath path
                            && path.steps().size() == 1
                            && path.steps().get(0) instanceof FieldPath.Name cell
                            && !(Parser.parse(cell.name()) instanceof Expr.Holds)
                    ? cell.name()
                    : filter;
        } catch (FilterSyntaxException notSuchACell) {
            return filter;
        }
    }
}
