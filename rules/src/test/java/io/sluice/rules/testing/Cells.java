package io.sluice.rules.testing;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;

/** Rows as texts that are equal when the rows are, apart from the last digits of a number. */
public final class Cells {
    private static final JsonFactory JSON = new JsonFactory();
    private static final int DECIMALS = 7;

    private Cells() {}

    public static String of(List<?> values) {
        return values.stream()
                .map(value -> value instanceof Number number
                        ? new BigDecimal(number.toString())
                                .setScale(DECIMALS + 3, RoundingMode.HALF_UP)
                                .setScale(DECIMALS, RoundingMode.HALF_UP)
                                .stripTrailingZeros()
                                .toPlainString()
                        : String.valueOf(value))
                .collect(joining(" | "));
    }

    /** Of a flat object. */
    public static String ofJson(String row) {
        return of(valuesOf(row));
    }

    public static List<Object> valuesOf(String row) {
        List<Object> values = new ArrayList<>();
        try (JsonParser parser = JSON.createParser(row)) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token.isScalarValue()) {
                    values.add(token.isNumeric() ? parser.getNumberValue() : parser.getText());
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return values;
    }
}
