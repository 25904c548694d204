package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.security.User;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import org.jspecify.annotations.Nullable;

/** Removes a queue, and tells its consumers. */
final class DeleteQueue extends QueueRequest {
    private final QueueRegistry registry;
    private final Retention retention;
    private final String name;
    private final User user;
    private final Runnable onStorageFailure;
    private @Nullable DurableQueue queue;

    DeleteQueue(QueueRegistry registry, Retention retention, String name, User user, Runnable onStorageFailure) {
        this.registry = registry;
        this.retention = retention;
        this.name = name;
        this.user = user;
        this.onStorageFailure = onStorageFailure;
    }

    @Override
    protected void change() {
        queue = registry.find(name);
        if (queue == null) {
            throw new SluiceException(
                    Code.NOT_FOUND, false, "there is no durable subscription or group '" + name + "'");
        }
        user.checkDelete(queue.toString(), queue.definition().owner());
        if (retention.isConfigured(name)) {
            throw new SluiceException(
                    Code.CONFLICT,
                    false,
                    "the broker is set to keep " + name + "; start it without that setting first");
        }
        registry.delete(queue);
    }

    @Override
    protected void finish(boolean isCommitted) {
        SluiceException rejection = rejection();
        if (rejection != null && rejection.code() == Code.STORAGE) {
            onStorageFailure.run();
        }
        if (isCommitted && queue != null && queue.dispatcher != null) {
            queue.dispatcher.detachAll(
                    new SluiceException(Code.NOT_FOUND, false, "the subscription '" + name + "' has been deleted"));
        }
        if (isCommitted) {
            result.complete(true);
        }
    }
}
