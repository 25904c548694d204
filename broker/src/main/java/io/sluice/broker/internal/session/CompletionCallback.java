package io.sluice.broker.internal.session;

import io.sluice.client.SluiceException;
import org.jspecify.annotations.Nullable;

/** Hears, on the connection's thread, how a publish or a request went. */
public interface CompletionCallback {
    /** The refusal is null if it succeeded. */
    void accept(@Nullable SluiceException refusal);
}
