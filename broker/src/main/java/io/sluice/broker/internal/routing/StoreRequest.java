package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.store.Database;
import io.sluice.client.SluiceException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A client's request to the store's thread, which may be rejected. */
public abstract class StoreRequest<T> implements StoreTask {
    /** Completes on one of the broker's threads, so what follows it must not wait. It fails with a {@link SluiceException}. */
    public final CompletableFuture<T> result = new CompletableFuture<>();

    private @Nullable SluiceException rejection;

    /** A request that only reads what has been committed. */
    public static <T> CompletableFuture<T> read(CommitPath commitPath, Database database, Supplier<T> query) {
        CompletableFuture<T> result = new CompletableFuture<>();
        commitPath.post(failure -> {
            try {
                database.checkReadable();
                result.complete(query.get());
            } catch (SluiceException e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }

    /** Once the task is complete: why it was rejected, or null. */
    public final @Nullable SluiceException rejection() {
        return rejection;
    }

    @Override
    public final void prepare() {
        try {
            change();
        } catch (SluiceException e) {
            rejection = e;
        }
    }

    @Override
    public final void complete(@Nullable SluiceException failure) {
        // A rejection may rest on an earlier request in the same commit, which a failure has undone.
        rejection = failure != null ? failure : rejection;
        finish(rejection == null);
        if (rejection != null) {
            result.completeExceptionally(rejection);
        }
    }

    /** To reject the request, throws {@link SluiceException} before it has changed anything. */
    protected abstract void change();

    /** If somebody waits for the {@link #result} of a committed request, this must see to it. */
    protected abstract void finish(boolean isCommitted);
}
