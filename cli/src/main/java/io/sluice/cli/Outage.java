package io.sluice.cli;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.client.ConnectionListener;
import io.sluice.client.SluiceException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Lets {@code pub} ride out the loss of its connection, for a while. */
final class Outage implements ConnectionListener {
    /** Fails when the broker has been away for too long. */
    final CompletableFuture<Boolean> tooLong = new CompletableFuture<>();

    private final Duration patience;
    private CompletableFuture<Boolean> isBack = CompletableFuture.completedFuture(true);

    Outage(Duration patience) {
        this.patience = patience;
    }

    @Override
    public void onDisconnected(SluiceException cause) {
        if (isBack.isDone()) {
            isBack = new CompletableFuture<Boolean>()
                    .completeOnTimeout(false, cause.isRetryable() ? patience.toMillis() : 0, TimeUnit.MILLISECONDS);
            CompletableFuture<?> unused = isBack.thenAccept(back -> {
                if (!back) {
                    tooLong.completeExceptionally(
                            new Failure(Failure.FAILED, "not every record was acknowledged: " + cause.getMessage()));
                }
            });
        }
    }

    @Override
    public void onReconnected() {
        isBack.complete(true);
        Stderr.line("reconnected; what was not acknowledged is sent again");
    }
}
