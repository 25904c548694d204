package io.sluice.broker.internal.store;

import java.util.ArrayList;
import java.util.List;

/** Changes to a {@link KeyValueStore} that apply together, in order. It is plain data, so that a log can replicate it. */
public final class MutationBatch {
    /** One change. Its arrays are never modified or compared. */
    public sealed interface Mutation {}

    @SuppressWarnings("ArrayRecordComponent")
    public record Put(byte[] key, byte[] value) implements Mutation {}

    @SuppressWarnings("ArrayRecordComponent")
    public record Delete(byte[] key) implements Mutation {}

    /** Deletes the keys from {@code from} up to, and without, {@code end}. */
    @SuppressWarnings("ArrayRecordComponent")
    public record DeleteRange(byte[] from, byte[] end) implements Mutation {}

    private final List<Mutation> mutations = new ArrayList<>();

    public MutationBatch put(byte[] key, byte[] value) {
        mutations.add(new Put(key, value));
        return this;
    }

    public MutationBatch delete(byte[] key) {
        mutations.add(new Delete(key));
        return this;
    }

    public MutationBatch deleteRange(byte[] from, byte[] end) {
        mutations.add(new DeleteRange(from, end));
        return this;
    }

    public List<Mutation> mutations() {
        return mutations;
    }
}
