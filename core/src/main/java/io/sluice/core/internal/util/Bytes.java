package io.sluice.core.internal.util;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Reads byte ranges eight bytes at a time. */
public final class Bytes {
    /** The longest text that {@link #key} holds whole. */
    public static final int MAX_EXACT_KEY_LENGTH = 7;

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long ONES = 0x0101010101010101L;
    private static final long HIGH_BITS = ONES << 7;
    private static final long HASHED = 0xFFL << 56;
    private static final long MIXER = 0x9E3779B97F4A7C15L;

    /** Differs in each run, so that nobody can prepare names or constants that collide. */
    private static final long SEED = new SplittableRandom().nextLong();

    private static final long OTHER_SEED = new SplittableRandom().nextLong();

    private Bytes() {}

    /** The eight bytes from {@code at}, the first in the lowest bits. */
    public static long word(byte[] bytes, int at) {
        return (long) LONGS.get(bytes, at);
    }

    /** Whether any of the eight bytes is an ASCII control character below the space. */
    public static boolean hasControl(long word) {
        return ((word - 0x2020202020202020L) & ~word & 0x8080808080808080L) != 0;
    }

    /** How many of the word's bytes, from the first on, are decimal digits. */
    public static int leadingDigits(long word) {
        // A carry starts only at a byte that is no digit, so the lowest mark is always right.
        long values = word ^ (ONES * '0');
        return Long.numberOfTrailingZeros((values | (values + ONES * (0x80 - 10))) & HIGH_BITS) >>> 3;
    }

    /** The first {@code length} bytes, at most seven, as {@link #word} has them. */
    public static long partialWord(byte[] bytes, int at, int length) {
        if (at <= bytes.length - Long.BYTES) {
            return word(bytes, at) & ((1L << (length << 3)) - 1);
        }
        long word = 0;
        for (int i = length - 1; i >= 0; i--) {
            word = word << 8 | (bytes[at + i] & 0xFF);
        }
        return word;
    }

    /** A key for a hash table. Equal keys mean equal texts up to {@link #MAX_EXACT_KEY_LENGTH}; longer ones are hashed. */
    public static long key(byte[] bytes, int at, int length) {
        if (length <= MAX_EXACT_KEY_LENGTH) {
            return key(partialWord(bytes, at, length) | (long) length << 56);
        }
        long hash = startHash();
        for (int i = 0; i < length - Long.BYTES; i += Long.BYTES) {
            hash = extendHash(hash, word(bytes, at + i));
        }
        return finishHash(hash, word(bytes, at + length - Long.BYTES), length);
    }

    /** The parts of a long text's key, for a caller that shares the work among texts that start alike. */
    public static long startHash() {
        return SEED;
    }

    /** Both factors depend on the seed, so nobody can make one of them zero. */
    public static long hashPair(long first, long second) {
        long a = first ^ SEED;
        long b = second ^ OTHER_SEED;
        return (Math.multiplyHigh(a, b) ^ (a * b)) * MIXER;
    }

    public static long extendHash(long hash, long word) {
        return mix(hash ^ word);
    }

    public static long finishHash(long hash, long lastWord, int length) {
        return key(mix((hash + length) ^ lastWord) | HASHED);
    }

    /** Writes the text in lower case, if it is all ASCII, and says whether it is. {@code out} has eight bytes to spare. */
    public static boolean foldAscii(byte[] text, int at, int length, byte[] out) {
        long seen = 0;
        for (int i = 0; i < length; i += Long.BYTES) {
            long word = firstBytes(text, at + i, length - i);
            long capitals = (word + ONES * (0x80 - 'A')) & ~(word + ONES * (0x7F - 'Z')) & HIGH_BITS;
            LONGS.set(out, i, word | capitals >>> 2);
            seen |= word;
        }
        return (seen & HIGH_BITS) == 0;
    }

    /** The first eight bytes of a text or, of a shorter one, all. */
    public static long firstBytes(byte[] bytes, int at, int length) {
        return length >= Long.BYTES ? word(bytes, at) : partialWord(bytes, at, length);
    }

    public static boolean isAscii(byte[] bytes, int at, int length) {
        int bits = 0;
        for (int i = at; i < at + length; i++) {
            bits |= bytes[i];
        }
        return bits >= 0;
    }

    /** A key for a hash table. Equal keys mean equal bits. */
    public static long key(long bits) {
        return bits ^ SEED;
    }

    public static boolean equal(byte[] whole, byte[] bytes, int at, int length) {
        return Arrays.equals(whole, 0, whole.length, bytes, at, at + length);
    }

    private static long mix(long value) {
        return Math.multiplyHigh(value, MIXER) ^ (value * MIXER);
    }
}
