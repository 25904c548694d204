package io.sluice.broker.internal.runtime;

import java.util.concurrent.CompletionException;

/** Reads the exceptions that futures and pipelines pass on. */
public final class Failures {
    private Failures() {}

    /** The failure itself, if a future has wrapped it. */
    public static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }
}
