package io.sluice.broker.internal.admin;

import java.util.Locale;
import java.util.stream.Stream;

/** The text that a listing is searched for. Case does not count. */
public record Search(String text) {
    public Search {
        text = text.strip().toLowerCase(Locale.ROOT);
    }

    /** Whether any of these holds it. An empty search finds everything. */
    public boolean isIn(String... fields) {
        return text.isEmpty()
                || Stream.of(fields)
                        .anyMatch(field -> field.toLowerCase(Locale.ROOT).contains(text));
    }
}
