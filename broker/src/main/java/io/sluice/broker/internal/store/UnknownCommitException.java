package io.sluice.broker.internal.store;

import org.jspecify.annotations.Nullable;

/** The broker no longer knows what the store holds. It must drop its connections and load everything again. */
public final class UnknownCommitException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public UnknownCommitException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
