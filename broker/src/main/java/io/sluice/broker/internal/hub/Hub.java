package io.sluice.broker.internal.hub;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.internal.match.MatchPipeline;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;

/** The broker without its protocols: the matching pipeline, and the routing of its results into outboxes. */
public final class Hub implements AutoCloseable {
    final MatchPipeline pipeline;
    final Budget budget;

    private final Limits limits;

    /** The outboxes that the matches being routed have reached. It belongs to the collector. */
    private final List<Outbox> reached = new ArrayList<>();

    public Hub(EngineProvider engine, int threads, Limits limits) {
        this.pipeline = new MatchPipeline(engine, threads, MatchPipeline.Use.LIVE);
        this.budget = new Budget(limits.totalBufferBytes());
        this.limits = limits;
    }

    public Limits limits() {
        return limits;
    }

    /** Completes with the cause if matching ever stops, other than by {@link #close}. */
    public CompletableFuture<Throwable> failure() {
        CompletableFuture<Throwable> failure = new CompletableFuture<>();
        CompletableFuture<?> unused = pipeline.completion().exceptionally(wrapped -> {
            Throwable cause = wrapped.getCause() == null ? wrapped : wrapped.getCause();
            if (!(cause instanceof CancellationException)) {
                failure.complete(cause);
            }
            return null;
        });
        return failure;
    }

    @Override
    public void close() {
        pipeline.close();
    }

    /** Runs on the collector. A full outbox takes its parcel all the same, and holds the publisher. */
    void route(EventBatch events, Matches matches, Inbox publisher) {
        budget.awaitBelowCeiling();
        // In a loop of their own, so that the cache misses on many subscribers overlap.
        Outbox[] outboxes = new Outbox[matches.size()];
        int[] ids = new int[matches.size()];
        for (int match = 0; match < outboxes.length; match++) {
            Subscriber subscriber = (Subscriber) pipeline.registration(matches.id(match));
            outboxes[match] = subscriber.outbox;
            ids[match] = subscriber.id;
        }
        for (int event = matches.firstEvent(); event < matches.endOfEvents(); event++) {
            for (int match = matches.firstMatch(event), end = matches.endOfMatches(event); match < end; match++) {
                Outbox outbox = outboxes[match];
                if (outbox.filling == null) {
                    outbox.filling = new Parcel(events);
                    reached.add(outbox);
                }
                outbox.filling.add(event, ids[match]);
            }
        }
        for (Outbox outbox : reached) {
            outbox.add(requireNonNull(outbox.filling), publisher);
            outbox.filling = null;
        }
        reached.clear();
    }
}
