package io.sluice.rules.internal.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.util.Bytes;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.agrona.collections.Hashing;
import org.jspecify.annotations.Nullable;

/** Some values as bytes, which are equal when {@code =} finds the values equal. Missing and null are one value. */
public final class Key {
    public static final Key NONE = new Key(new byte[0]);

    /** A longer key is replaced by its SHA-256. */
    private static final int MAX_BYTES = 256;

    /** No value starts with this byte. */
    private static final int HASHED = 127;

    final byte[] bytes;

    /** A short key is compared by this alone, which saves a cache miss.*/
    private final long fingerprint;

    private final boolean isShort;

    private Key(byte[] bytes) {
        this.bytes = bytes;
        this.fingerprint = Bytes.key(bytes, 0, bytes.length);
        this.isShort = bytes.length <= Bytes.MAX_EXACT_KEY_LENGTH;
    }

    public static Key of(Value... values) {
        if (values.length == 0) {
            return NONE;
        }
        RecordWriter out = new RecordWriter();
        for (Value value : values) {
            Values.write(canonical(value), out);
        }
        byte[] bytes = out.toArray();
        return new Key(
                bytes.length <= MAX_BYTES
                        ? bytes
                        : new RecordWriter()
                                .number(HASHED)
                                .bytes(Texts.sha256(new String(bytes, ISO_8859_1)))
                                .toArray());
    }

    public static Key read(RecordReader in) {
        return new Key(in.bytes());
    }

    public void write(RecordWriter out) {
        out.bytes(bytes);
    }

    public int length() {
        return bytes.length;
    }

    @Override
    public int hashCode() {
        return Hashing.hash(fingerprint);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Key key
                && fingerprint == key.fingerprint
                && ((isShort && key.isShort) || Arrays.equals(bytes, key.bytes));
    }

    private static Value canonical(Value value) {
        if (Values.isNull(value)) {
            return Value.NULL;
        } else if (value instanceof Value.Array array) {
            return new Value.Array(array.items().stream().map(Key::canonical).toList(), false);
        } else if (value instanceof Value.Obj object) {
            Map<String, Value> sorted = new TreeMap<>();
            object.members().forEach((name, member) -> sorted.put(name, canonical(member)));
            return new Value.Obj(sorted);
        }
        return Values.compared(value);
    }
}
