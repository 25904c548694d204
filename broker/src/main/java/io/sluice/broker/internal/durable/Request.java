package io.sluice.broker.internal.durable;

import io.sluice.broker.internal.access.User;
import io.sluice.client.SluiceException;
import org.jspecify.annotations.Nullable;

/** A client's change to what is kept, which the keeper may reject. */
public abstract class Request implements Task {
    private @Nullable SluiceException rejection;

    Request() {}

    /** Removes a durable subscription or a group. */
    public static Request deleting(Keeper keeper, String name, User user) {
        return new Deleting(keeper, name, user);
    }

    /** Makes a group that belongs to no user and takes all of the topic of its name, unless the name is a group's already. */
    public static Request makingQueue(Keeper keeper, String name, Route route) {
        return new MakingQueue(keeper, name, route);
    }

    /** Once the task is complete: why it was rejected, or null. */
    public final @Nullable SluiceException rejection() {
        return rejection;
    }

    @Override
    public final boolean redefines() {
        return true;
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
        rejection = rejection != null ? rejection : failure;
        finish(rejection == null);
    }

    /** Throws {@link SluiceException}, before it has changed anything, to reject the request. */
    abstract void change();

    abstract void finish(boolean isCommitted);
}
