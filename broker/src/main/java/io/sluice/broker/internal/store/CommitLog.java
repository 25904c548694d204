package io.sluice.broker.internal.store;

import java.io.IOException;

/** Decides whether a batch of changes takes effect. Every write to the store goes through it. */
public interface CommitLog {
    sealed interface Outcome {}

    /** The batch is in the {@link KeyValueStore}. */
    record Done() implements Outcome {}

    /** The batch has not taken effect and never will, so its changes in memory are undone and clients are refused. */
    record Refused(IOException cause) implements Outcome {}

    /** The batch may or may not survive. No client may be told either, and the state must be loaded again. */
    record Unknown(IOException cause) implements Outcome {}

    /** With {@code isDurable}, a batch that is done survives a power cut, as do all before it. It may be empty. */
    Outcome commit(MutationBatch batch, boolean isDurable);
}
