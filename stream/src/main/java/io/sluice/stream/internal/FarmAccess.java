package io.sluice.stream.internal;

import static java.util.Objects.requireNonNull;

import io.sluice.stream.Farm;
import io.sluice.stream.Stage;
import org.jspecify.annotations.Nullable;

/** What a transport does with a farm, kept out of the farm's public methods. */
public abstract class FarmAccess {
    private static @Nullable FarmAccess instance;

    /** {@link Farm} calls this as it is initialized, which is before anyone can have one. */
    public static void install(FarmAccess access) {
        instance = access;
    }

    public static <I, O> Stage<I, O> newStage(Farm<I, O> farm, int worker) {
        return requireNonNull(instance).stageOf(farm, worker);
    }

    /** The same farm, with its workers wherever the transport runs them. */
    public static <I, O> Farm<I, O> place(Farm<I, O> farm, Transport<I, O> transport) {
        return requireNonNull(instance).withTransport(farm, transport);
    }

    protected abstract <I, O> Stage<I, O> stageOf(Farm<I, O> farm, int worker);

    protected abstract <I, O> Farm<I, O> withTransport(Farm<I, O> farm, Transport<I, O> transport);
}
