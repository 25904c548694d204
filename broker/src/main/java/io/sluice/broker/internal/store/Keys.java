package io.sluice.broker.internal.store;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The keys of the store: a letter, and then big-endian numbers, so that they sort as the numbers do. Values start with
 * the same letter. docs/data-format.md lists their fields.
 */
final class Keys {
    static final byte[] PROGRESS = {'M'};
    static final byte[] STORE_ID = {'N'};
    static final byte EPOCH = 'O';
    static final byte EVENT = 'E';
    static final byte REFERENCE_COUNT = 'H';
    static final byte DEFINITION = 'D';
    static final byte TOTALS = 'T';
    static final byte REFERENCE = 'B';
    static final byte LAST_VALUE = 'K';
    static final byte EXPIRY = 'X';
    static final byte FAN_OUT = 'F';
    static final byte PRODUCER = 'P';
    static final byte SESSION_STATE = 'S';
    static final byte FILTER_SET = 'G';
    static final byte SET_FILTER = 'I';
    static final byte MATCH_LIST = 'L';
    static final byte IDEMPOTENCY_KEY = 'Y';
    static final byte RULE_STATE = 'R';
    static final byte TOPIC_TERM = 'V';

    // Keys that start with C are the cluster's.

    private Keys() {}

    static byte[] of(byte letter, long... numbers) {
        ByteBuffer key = ByteBuffer.allocate(1 + numbers.length * Long.BYTES).put(letter);
        for (long number : numbers) {
            key.putLong(number);
        }
        return key.array();
    }

    static long number(byte[] key, int index) {
        return ByteBuffer.wrap(key).getLong(1 + index * Long.BYTES);
    }

    /** The first key after all those with that letter. */
    static byte[] endOf(byte letter) {
        return new byte[] {(byte) (letter + 1)};
    }

    /** The first key after all those that continue the prefix with UTF-8, which has no byte FF. */
    static byte[] endOfText(byte[] prefix) {
        byte[] end = Arrays.copyOf(prefix, prefix.length + 1);
        end[prefix.length] = (byte) 0xFF;
        return end;
    }

    /** The key that directly follows this one. */
    static byte[] after(byte[] key) {
        return Arrays.copyOf(key, key.length + 1);
    }

    static RecordWriter newValue(byte letter) {
        return new RecordWriter().number(letter);
    }

    /** Reads the fields of a value, which follow its letter. */
    static RecordReader fields(byte[] value) {
        return new RecordReader(value, 1, value.length - 1);
    }
}
