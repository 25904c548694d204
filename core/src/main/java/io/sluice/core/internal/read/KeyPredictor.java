package io.sluice.core.internal.read;

import io.sluice.core.internal.util.Bytes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which key came at each position of an object. Events mostly repeat one order of keys, so comparing three words
 * replaces the scanning, checking and looking up of a name. One thread owns a predictor.
 */
final class KeyPredictor {
    private static final int SLOTS = 256;
    private static final int MAX_BYTES = 3 * Long.BYTES;

    /** Learning costs more than a wrong guess does, so events with no fixed order must seldom pay for it. A prime, or it could keep step with them. */
    private static final int MISSES_PER_LESSON = 17;

    /** The bytes from the end of one value to the start of the next, such as {@code ,"price":}. They were valid JSON. */
    static final class Key {
        final int length;

        /** Null if no filter names it. */
        final @Nullable Field member;

        private final int objectSlot;
        private final int position;
        private final long firstWord;
        private final long secondWord;
        private final long thirdWord;
        private final long firstMask;
        private final long secondMask;
        private final long thirdMask;

        private Key(Field object, int position, byte[] data, int at, int length, @Nullable Field member) {
            this.objectSlot = object.slot;
            this.position = position;
            this.length = length;
            this.member = member;
            firstMask = mask(length);
            secondMask = mask(length - Long.BYTES);
            thirdMask = mask(length - 2 * Long.BYTES);
            firstWord = Bytes.word(data, at);
            secondWord = Bytes.word(data, at + Long.BYTES);
            thirdWord = Bytes.word(data, at + 2 * Long.BYTES);
        }

        private boolean isAt(byte[] data, int at) {
            return (((Bytes.word(data, at) ^ firstWord) & firstMask)
                            | ((Bytes.word(data, at + Long.BYTES) ^ secondWord) & secondMask)
                            | ((Bytes.word(data, at + 2 * Long.BYTES) ^ thirdWord) & thirdMask))
                    == 0;
        }

        private static long mask(int bytes) {
            return bytes >= Long.BYTES ? -1 : bytes <= 0 ? 0 : (1L << (bytes * Byte.SIZE)) - 1;
        }
    }

    private final @Nullable Key[] keys = new Key[SLOTS];
    private int missesUntilLesson;
    private long schemaVersion;

    /** Forgets everything if the schema's fields have changed. */
    void follow(Schema schema) {
        if (schemaVersion != schema.version) {
            schemaVersion = schema.version;
            Arrays.fill(keys, null);
        }
    }

    /** The remembered key, if its bytes stand at {@code at} and before {@code end}. */
    @Nullable
    Key find(Field object, int position, byte[] data, int at, int end) {
        Key key = keys[slot(object, position)];
        return key != null
                        && key.position == position
                        && key.objectSlot == object.slot
                        && at + key.length <= end
                        && at <= data.length - MAX_BYTES
                        && key.isAt(data, at)
                ? key
                : null;
    }

    /** Takes a key that {@link #find} missed, and that has since been checked. */
    void learn(Field object, int position, byte[] data, int from, int to, @Nullable Field member) {
        if (--missesUntilLesson < 0) {
            missesUntilLesson = MISSES_PER_LESSON - 1;
            if (to - from <= MAX_BYTES && from <= data.length - MAX_BYTES) {
                keys[slot(object, position)] = new Key(object, position, data, from, to - from, member);
            }
        }
    }

    private static int slot(Field object, int position) {
        return (object.slot * 37 + position) & (SLOTS - 1);
    }
}
