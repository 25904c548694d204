package io.sluice.broker.internal.bridge;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Waiting on a bridge's thread, which an interrupt stops. */
final class Waits {
    private Waits() {}

    /** Throws the future's own failure. */
    static <T extends @Nullable Object> T await(CompletableFuture<T> future) {
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new CompletionException(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SluiceException(Code.SHUTTING_DOWN, true, "the bridge is stopping");
        }
    }
}
