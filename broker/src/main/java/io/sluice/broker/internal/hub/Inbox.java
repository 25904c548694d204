package io.sluice.broker.internal.hub;

import io.netty.channel.EventLoop;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.Routing;
import io.sluice.broker.internal.durable.Publication;
import io.sluice.client.internal.Transport;
import io.sluice.core.internal.match.Job;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One connection's events and changes on their way into the pipeline, in order. It never waits: what cannot go in yet
 * stays here, and the protocol bounds that by credit or by not reading. It belongs to the connection's thread.
 */
public final class Inbox implements Outbox.Source {
    private final Hub hub;
    private final EventLoop loop;
    private final Runnable afterProgress;
    private final ArrayDeque<Job> waiting = new ArrayDeque<>();

    /** How many full outboxes are holding this publisher. */
    private final AtomicInteger holds = new AtomicInteger();

    private final Runnable wake = this::wake;
    private boolean awaitsWake;

    /** {@code afterProgress} runs when jobs that had to wait have gone in. */
    public Inbox(Hub hub, EventLoop loop, Runnable afterProgress) {
        this.hub = hub;
        this.loop = loop;
        this.afterProgress = afterProgress;
    }

    /** {@code whenRouted} runs on the connection's thread once the events are stored or in outboxes, or refused. */
    public Job add(Publication publication, Runnable whenRouted) {
        Job job = new Job.Events(publication.events, matches -> {
            hub.budget.awaitBelowCeiling();
            hub.keeper.route(
                    publication,
                    new Routing(publication.events, publication.readNanos, matches, hub.pipeline, hub.meters),
                    this,
                    matches.isLast() ? () -> Transport.execute(loop, whenRouted) : () -> {});
        });
        waiting.add(job);
        return job;
    }

    public void add(Job.Changes changes) {
        waiting.add(changes);
    }

    /** The callback runs on any thread, once every earlier job is done. */
    public void addBarrier(Runnable whenReached) {
        add(new Job.Changes(() -> hub.keeper.inOrder(List.of(), whenReached)));
    }

    /** Whether the job is the last and still waits here, so that its batch can grow. */
    public boolean endsWith(Job job) {
        return job.equals(waiting.peekLast());
    }

    public int size() {
        return waiting.size();
    }

    /** Moves one job into the pipeline if it may go now. The rest follow by themselves, in turns with other connections. */
    public void pump() {
        Job job = waiting.peek();
        boolean events = job instanceof Job.Events;
        if (job == null || awaitsWake || (events && holds.get() > 0)) {
            return;
        }
        try {
            awaitsWake = (events && !hub.budget.admits(wake)) || !hub.pipeline.offer(job, wake);
            if (!awaitsWake) {
                waiting.remove();
                if (!waiting.isEmpty()) {
                    awaitsWake = true;
                    wake();
                }
            }
        } catch (CancellationException stopped) {
            // The server hears of this from the pipeline, and tells the clients why.
            waiting.clear();
        }
    }

    @Override
    public void hold() {
        holds.incrementAndGet();
    }

    @Override
    public void release() {
        if (holds.decrementAndGet() == 0) {
            Transport.execute(loop, this::resume);
        }
    }

    private void wake() {
        Transport.execute(loop, () -> {
            awaitsWake = false;
            resume();
        });
    }

    private void resume() {
        pump();
        afterProgress.run();
    }
}
