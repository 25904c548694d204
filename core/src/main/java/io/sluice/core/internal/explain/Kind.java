package io.sluice.core.internal.explain;

import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a filter can ask a value to be. Sets of them are bits. */
enum Kind {
    NUMBER(1, "a number"),
    TEXT(2, "text"),
    INSTANT(4, "an instant"),
    BOOLEAN(8, "a boolean"),
    /** No filter asks for one. */
    OBJECT(16, "an object");

    final int bit;
    final String phrase;

    Kind(int bit, String phrase) {
        this.bit = bit;
        this.phrase = phrase;
    }

    /** All that a scalar or an object can be read as. */
    static int allOf(Value value) {
        return (Kinds.number(value) != null ? NUMBER.bit : 0)
                | (Kinds.text(value) != null ? TEXT.bit : 0)
                | (Kinds.time(value) != null ? INSTANT.bit : 0)
                | (Kinds.bool(value) != null ? BOOLEAN.bit : 0)
                | (value instanceof Value.Obj ? OBJECT.bit : 0);
    }

    static String phrase(int kinds) {
        return Stream.of(values())
                .filter(kind -> (kinds & kind.bit) != 0)
                .map(kind -> kind.phrase)
                .collect(Collectors.joining(" or "));
    }
}
