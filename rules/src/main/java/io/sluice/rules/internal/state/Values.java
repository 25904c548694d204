package io.sluice.rules.internal.state;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Copies, sizes and stores values, and gives untyped ones their kind. */
public final class Values {
    private static final int VALUE_BYTES = 24;
    private static final int TEXT_BYTES = 56;

    /** A number as JSON writes it, so that a code such as 007 stays a text. */
    private static final Pattern PLAIN_NUMBER =
            Pattern.compile("-?(?:0|[1-9][0-9]*+)(?:\\.[0-9]++)?(?:[eE][+-]?[0-9]++)?");

    // The first byte of a stored value.
    private static final int MISSING = 0;
    private static final int NULL = 1;
    private static final int BOOLEAN = 2;
    private static final int LONG = 3;
    private static final int DOUBLE = 4;
    private static final int TEXT = 5;
    private static final int UNTYPED = 6;
    private static final int TIME = 7;
    private static final int OBJECT = 8;
    private static final int ARRAY = 9;

    private Values() {}

    /** The same value, with no part that is still read lazily from its event. */
    public static Value detached(Value value, Meter meter) {
        if (value instanceof Value.Array array) {
            List<Value> items = new ArrayList<>();
            array.allItems(meter).forEach(item -> items.add(detachedPart(item, meter)));
            return new Value.Array(items, array.gathered());
        } else if (value instanceof Value.Obj object) {
            Map<String, Value> members = new LinkedHashMap<>();
            object.members().forEach((name, member) -> members.put(name, detachedPart(member, meter)));
            return new Value.Obj(members);
        }
        return value instanceof Value.Interval ? Value.MISSING : value;
    }

    /** Also for a path through arrays that found nothing. */
    public static boolean isNull(Value value) {
        return value instanceof Value.Nothing
                || (value instanceof Value.Array array
                        && array.gathered()
                        && array.items().stream().allMatch(Value.Nothing.class::isInstance));
    }

    /** A cell as {@code =} sees it beside another: a number if it reads as one, and else a boolean or a text. */
    public static Value compared(Value value) {
        if (!(value instanceof Value.Untyped cell)) {
            return value;
        }
        String text = cell.value();
        Value.Num number = text.isEmpty() || text.charAt(0) > '9' ? null : Kinds.number(cell);
        if (number != null
                && Double.isFinite(number.nearest())
                && (number.isLong() || !Kinds.isOverlongInteger(text))) {
            return number;
        }
        return text.equals("true") ? Value.TRUE : text.equals("false") ? Value.FALSE : new Value.Text(text);
    }

    /** A cell as a row shows it. */
    public static Value shown(Value value) {
        Value typed = compared(value);
        return typed instanceof Value.Num
                        && value instanceof Value.Untyped cell
                        && !PLAIN_NUMBER.matcher(cell.value()).matches()
                ? new Value.Text(cell.value())
                : typed;
    }

    /** About the heap that it takes. */
    public static long size(Value value) {
        String text = Kinds.text(value);
        long size = text == null ? VALUE_BYTES : TEXT_BYTES + text.length();
        if (value instanceof Value.Array array) {
            size += array.items().stream().mapToLong(Values::size).sum();
        } else if (value instanceof Value.Obj object) {
            for (Map.Entry<String, Value> member : object.members().entrySet()) {
                size += 2 * TEXT_BYTES + member.getKey().length() + size(member.getValue());
            }
        }
        return size;
    }

    public static long size(Value[] values) {
        long size = VALUE_BYTES;
        for (Value value : values) {
            size += size(value);
        }
        return size;
    }

    public static void write(Value[] values, RecordWriter out) {
        out.number(values.length);
        for (Value value : values) {
            write(value, out);
        }
    }

    public static void write(Value value, RecordWriter out) {
        if (value instanceof Value.Text text) {
            out.number(TEXT).text(text.value());
        } else if (value instanceof Value.Num number && number.isLong()) {
            out.number(LONG).signed(number.toLong());
        } else if (value instanceof Value.Num number) {
            out.number(DOUBLE).decimal(number.nearest());
        } else if (value instanceof Value.Untyped cell) {
            out.number(UNTYPED).text(cell.value());
        } else if (value instanceof Value.Bool bool) {
            out.number(BOOLEAN).flag(bool.value());
        } else if (value instanceof Value.Time time) {
            out.number(TIME).signed(time.micros());
        } else if (value instanceof Value.Array array) {
            write(array.items().toArray(Value[]::new), out.number(ARRAY).flag(array.gathered()));
        } else if (value instanceof Value.Obj object) {
            out.number(OBJECT).number(object.members().size());
            object.members().forEach((name, member) -> write(member, out.text(name)));
        } else {
            out.number(value == Value.NULL ? NULL : MISSING);
        }
    }

    public static Value[] readAll(RecordReader in) {
        Value[] values = new Value[in.intNumber()];
        Arrays.setAll(values, i -> read(in));
        return values;
    }

    public static Value read(RecordReader in) {
        int tag = in.intNumber();
        return switch (tag) {
            case MISSING -> Value.MISSING;
            case NULL -> Value.NULL;
            case BOOLEAN -> in.flag() ? Value.TRUE : Value.FALSE;
            case LONG -> Value.Num.of(in.signed());
            case DOUBLE -> Value.Num.of(in.decimal());
            case TEXT -> new Value.Text(in.text());
            case UNTYPED -> new Value.Untyped(in.text());
            case TIME -> new Value.Time(in.signed());
            case ARRAY -> {
                boolean isGathered = in.flag();
                yield new Value.Array(List.of(readAll(in)), isGathered);
            }
            case OBJECT -> {
                Map<String, Value> members = new LinkedHashMap<>();
                for (int left = in.intNumber(); left > 0; left--) {
                    members.put(in.text(), read(in));
                }
                yield new Value.Obj(members);
            }
            default -> throw new IllegalStateException("a stored value is of the unknown kind " + tag);
        };
    }

    private static Value detachedPart(Value part, Meter meter) {
        meter.step(1);
        meter.allocate(TEXT_BYTES);
        return detached(part, meter);
    }
}
