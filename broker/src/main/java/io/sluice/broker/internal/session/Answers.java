package io.sluice.broker.internal.session;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.util.Ints;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The answers to one batch of requests. They join the outbox as the batch takes effect, which orders them among the events. */
public final class Answers implements Outbox.Item {
    private static final int BYTES_PER_ANSWER = 8;

    /** An exception with its stack trace, without its message. */
    private static final int BYTES_PER_REJECTION = 1024;

    /** Steps for the connection's thread, once the answers have been written. */
    final List<Runnable> afterWriting = new ArrayList<>(0);

    private final Ints ids = new Ints();
    private final List<Supplier<@Nullable SluiceException>> rejections = new ArrayList<>();

    private long bytes;

    public int size() {
        return ids.size;
    }

    public int id(int answer) {
        return ids.items[answer];
    }

    /** Null for a request that is confirmed. */
    public @Nullable SluiceException rejection(int answer) {
        return rejections.get(answer).get();
    }

    @Override
    public long bytes() {
        if (bytes == 0) {
            for (int i = 0; i < size(); i++) {
                SluiceException rejection = rejection(i);
                bytes += rejection == null
                        ? BYTES_PER_ANSWER
                        : BYTES_PER_REJECTION + Footprint.bytesOf(String.valueOf(rejection.getMessage()));
            }
        }
        return bytes;
    }

    /** The rejection is asked for only after the store has done its part. */
    void add(int id, Supplier<@Nullable SluiceException> rejection) {
        ids.add(id);
        rejections.add(rejection);
    }
}
