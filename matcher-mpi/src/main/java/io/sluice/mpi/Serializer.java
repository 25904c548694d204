package io.sluice.mpi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.function.Function;

/**
 * Turns a farm's items or results into bytes and back. It is copied to every rank, and called from several threads at
 * once. One item or result may take up to 1 GiB.
 */
public interface Serializer<T> extends Serializable {
    /** The array is not changed afterwards, by either side. */
    byte[] toBytes(T value);

    /** The array is the callee's to keep, but not to change. */
    T fromBytes(byte[] bytes);

    /** One direction of a serializer, as a lambda that can be copied to the ranks. */
    @FunctionalInterface
    interface Conversion<A, B> extends Function<A, B>, Serializable {}

    static <T> Serializer<T> of(Conversion<T, byte[]> toBytes, Conversion<byte[], T> fromBytes) {
        return new Serializer<>() {
            @Override
            public byte[] toBytes(T value) {
                return toBytes.apply(value);
            }

            @Override
            public T fromBytes(byte[] bytes) {
                return fromBytes.apply(bytes);
            }
        };
    }

    static Serializer<byte[]> bytes() {
        return of(bytes -> bytes, bytes -> bytes);
    }

    static Serializer<Integer> integers() {
        return of(
                value -> ByteBuffer.allocate(Integer.BYTES).putInt(value).array(),
                bytes -> ByteBuffer.wrap(bytes).getInt());
    }

    /** As UTF-8. */
    static Serializer<String> strings() {
        return of(text -> text.getBytes(UTF_8), bytes -> new String(bytes, UTF_8));
    }
}
