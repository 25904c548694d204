package io.sluice.core.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.eval.Functions;
import io.sluice.core.internal.plan.Dimension;
import io.sluice.core.internal.plan.Dimension.View;
import io.sluice.core.internal.read.DecimalScanner;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.util.Bytes;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.Addresses;
import io.sluice.core.internal.value.Earth;
import io.sluice.core.internal.value.Instants;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import io.sluice.core.internal.value.Value.Num;
import org.jspecify.annotations.Nullable;

/** Sees a value through an axis's view, and looks up the terms of what it sees. */
final class ElementReader {
    private static final long ASCII_LOWER_CASE = 0x2020202020L;
    private static final long TRUE = Bytes.partialWord("true".getBytes(UTF_8), 0, 4);
    private static final long FALSE = Bytes.partialWord("false".getBytes(UTF_8), 0, 5);

    private static final int FIRST_SCRATCH_BYTES = 64;
    private static final int MAX_ADDRESS_BYTES = 64;

    /** What each use of a function counts as, beside its text. */
    private static final int BYTES_PER_CALL = 8;

    private final Meter meter;
    private final DecimalScanner decimal;
    private byte[] scratch = new byte[FIRST_SCRATCH_BYTES];

    /** Computed axes are part of the index, which is not limited by steps. */
    private final Meter functionMeter = new Meter();

    ElementReader(Meter meter) {
        this.meter = meter;
        this.decimal = new DecimalScanner(meter);
        meter.onTrim(() -> scratch = new byte[FIRST_SCRATCH_BYTES]);
    }

    void readEntry(Axis axis, FieldColumns fields, int entry, Elements into) {
        byte kind = fields.kind(entry);
        if (axis.view == View.EXISTING || axis.view == View.NOT_NULL) {
            if (into.count == 0 && (kind != FieldColumns.NULL || axis.view == View.EXISTING)) {
                addNumber(axis, 1, 0, into);
            }
        } else if (kind == FieldColumns.LONG || kind == FieldColumns.DOUBLE) {
            readNumber(axis, kind == FieldColumns.LONG, fields.payload(entry), into);
        } else if (kind == FieldColumns.TEXT || kind == FieldColumns.UNTYPED) {
            readText(
                    axis,
                    fields.bytes(entry),
                    fields.bytesAt(entry),
                    fields.bytesLength(entry),
                    kind == FieldColumns.UNTYPED,
                    into);
        } else if (kind == FieldColumns.BOOLEAN && axis.view == View.BOOLEAN) {
            addNumber(axis, (double) fields.payload(entry), 0, into);
        }
    }

    /** What the functions of computed axes are given of an entry. An array's elements have entries of their own. */
    Value argument(FieldColumns fields, int entry) {
        byte kind = fields.kind(entry);
        if (kind != FieldColumns.TEXT && kind != FieldColumns.UNTYPED) {
            return kind < FieldColumns.TEXT ? fields.value(entry) : Value.MISSING;
        }
        String text = Texts.decode(fields.bytes(entry), fields.bytesAt(entry), fields.bytesLength(entry), meter);
        return kind == FieldColumns.TEXT ? new Value.Text(text) : new Value.Untyped(text);
    }

    /**
     * Every call is charged as temporary memory, as if its result were held until the event is loaded. So the memory
     * limit also bounds the time that very many computed axes can take.
     */
    void readComputed(Axis axis, Value argument, Elements into) {
        Value value = argument;
        for (int i = 0; i < axis.functions.size() && value != Value.MISSING; i++) {
            if (meter.isLimited()) {
                String text = Kinds.text(value);
                meter.allocate(BYTES_PER_CALL + (text == null ? 0 : Texts.heapBytes(text)));
            }
            value = Functions.applyToElement(axis.functions.get(i), value, functionMeter);
        }
        functionMeter.releaseTo(0);
        if (value instanceof Value.Text text) {
            meter.require(text.value().length());
            byte[] bytes = text.value().getBytes(UTF_8);
            readText(axis, bytes, 0, bytes.length, false, into);
        } else if (value instanceof Num number && axis.view == View.NUMBER) {
            addNumber(axis, number.nearest(), number.excess(), into);
        } else if (value instanceof Value.Time time && axis.view == View.INSTANT) {
            addLong(axis, time.micros(), into);
        }
    }

    private static void readNumber(Axis axis, boolean isLong, long payload, Elements into) {
        double nearest = isLong ? (double) payload : Double.longBitsToDouble(payload) + 0.0;
        if (axis.view == View.NUMBER) {
            addNumber(axis, nearest, isLong ? Num.excessOf(payload) : 0, into);
        } else if (axis.view == View.LONGITUDE && Double.isFinite(nearest)) {
            addNumber(axis, Earth.normalLongitude(nearest) + 0.0, 0, into);
        }
    }

    private void readText(Axis axis, byte[] text, int at, int length, boolean untyped, Elements into) {
        if (axis.view == View.TEXT) {
            addText(axis, text, at, length, into);
            return;
        }
        switch (axis.view) {
            case TEXT_ORDER -> into.addOrderedText(text, at, length);
            case FOLDED_TEXT -> readFolded(axis, text, at, length, into);
            case TOPIC_LEVELS, TOPIC_DEPTH -> readTopic(axis, text, at, at + length, into);
            case ADDRESS ->
                addText(
                        axis,
                        length > MAX_ADDRESS_BYTES ? null : Addresses.bits(new String(text, at, length, UTF_8)),
                        into);
            case INSTANT -> {
                long micros = Instants.parse(text, at, at + length);
                if (micros != Instants.INVALID) {
                    addLong(axis, micros, into);
                }
            }
            case BOOLEAN -> {
                long word = untyped && (length == 4 || length == 5)
                        ? Bytes.partialWord(text, at, length) | (ASCII_LOWER_CASE >> ((5 - length) * 8))
                        : 0;
                if (word == TRUE || word == FALSE) {
                    addNumber(axis, word == TRUE ? 1 : 0, 0, into);
                }
            }
            default -> {
                if (untyped && decimal.scan(text, at, at + length, false) == at + length) {
                    readNumber(axis, decimal.isLong(), decimal.payload(), into);
                }
            }
        }
    }

    private void readFolded(Axis axis, byte[] text, int at, int length, Elements into) {
        byte[] folded = scratch(length);
        for (int i = 0; i < length; i++) {
            byte b = text[at + i];
            if (b < 0) {
                // The text, the builder and the folded text at two bytes a character, and then its UTF-8.
                meter.require(7L * length);
                addText(axis, Texts.fold(new String(text, at, length, UTF_8)), into);
                return;
            }
            folded[i] = b >= 'A' && b <= 'Z' ? (byte) (b | 0x20) : b;
        }
        addText(axis, folded, 0, length, into);
    }

    private void readTopic(Axis axis, byte[] topic, int from, int end, Elements into) {
        byte[] level = scratch(end - from + Dimension.LEVEL_PREFIX_BYTES);
        int position = 0;
        for (int start = from, at = from; at <= end; at++) {
            if (at == end || topic[at] == '/') {
                if (axis.view == View.TOPIC_LEVELS) {
                    addText(axis, level, 0, Dimension.writeTopicLevel(position, topic, start, at - start, level), into);
                }
                position++;
                start = at + 1;
            }
        }
        if (axis.view == View.TOPIC_DEPTH) {
            addNumber(axis, position, 0, into);
        }
    }

    private byte[] scratch(int length) {
        if (scratch.length < length) {
            meter.keep((long) length - scratch.length);
            scratch = new byte[length];
        }
        return scratch;
    }

    private static void addLong(Axis axis, long value, Elements into) {
        addNumber(axis, (double) value, Num.excessOf(value), into);
    }

    private static void addNumber(Axis axis, double nearest, int excess, Elements into) {
        into.addNumber(nearest, excess);
        if (axis.terms != null) {
            axis.terms.findNumber(nearest, excess, into.terms);
            into.limitRepeatedTerms();
        }
    }

    private static void addText(Axis axis, @Nullable String text, Elements into) {
        if (text != null) {
            byte[] bytes = text.getBytes(UTF_8);
            addText(axis, bytes, 0, bytes.length, into);
        }
    }

    private static void addText(Axis axis, byte[] text, int at, int length, Elements into) {
        into.count++;
        if (axis.terms != null) {
            axis.terms.findText(text, at, length, into.terms);
            into.limitRepeatedTerms();
        }
    }
}
