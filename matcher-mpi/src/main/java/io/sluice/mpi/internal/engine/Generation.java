package io.sluice.mpi.internal.engine;

import io.sluice.mpi.Serializer;
import io.sluice.stream.Farm;
import io.sluice.stream.Pipeline;
import io.sluice.stream.RunningPipeline;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** One set of ranks, from their start to their end or their first fault: a farm that answers requests in order. */
final class Generation implements AutoCloseable {
    private static final class Pending {
        final CompletableFuture<Answer> answer = new CompletableFuture<>();
        int partsLeft;

        @Nullable
        Answer sum;

        Pending(int parts) {
            this.partsLeft = parts;
        }
    }

    /** Held while sending, by a caller whose requests must stay together. */
    final ReentrantLock sending = new ReentrantLock();

    private final Queue<Pending> pending = new ConcurrentLinkedQueue<>();
    private final int answersToABroadcast;
    private final RunningPipeline<byte[]> flow;
    private final CompletableFuture<Throwable> fault = new CompletableFuture<>();
    private volatile boolean hasMatched;
    private volatile boolean hasAnswered;
    private volatile boolean leftWork;

    Generation(Settings settings, int threads) {
        int ranks = settings.ranks();
        String engine = settings.rankEngine();
        boolean replicated = settings.layout() == Settings.Layout.REPLICATED;
        Farm<byte[], Answer> farm = settings.launch()
                .place(
                        () -> {
                            IntFunction<RankMatcher> matchers = rank -> new RankMatcher(rank, engine, threads);
                            return replicated
                                    ? Farm.onDemand(ranks, matchers).broadcasting(Request::isForAll)
                                    : Farm.reducing(ranks, matchers, Answer::merge);
                        },
                        Serializer.bytes(),
                        Serializer.of(Answer::toBytes, Answer::fromBytes));
        this.answersToABroadcast = replicated ? ranks : 1;
        this.flow = Pipeline.of(farm).start("sluice-ranks", this::collect);
        CompletableFuture<?> unused = flow.completion().whenComplete((nothing, wrapped) -> {
            leftWork = !hasAnswered || !pending.isEmpty();
            fault.complete(
                    wrapped == null
                            ? new CancellationException("the ranks have ended")
                            : Objects.requireNonNullElse(wrapped.getCause(), wrapped));
            failPending();
        });
    }

    /** Waits for room. The answer fails if the ranks do. */
    CompletableFuture<Answer> send(byte[] request) {
        Pending sent = new Pending(Request.isForAll(request) ? answersToABroadcast : 1);
        sending.lock();
        try {
            pending.add(sent);
            flow.put(request);
        } catch (CancellationException e) {
            // The flow has failed, or this thread was interrupted, which leaves an answer unasked for.
            flow.cancel();
        } finally {
            sending.unlock();
        }
        if (fault.isDone()) {
            failPending();
        }
        return sent.answer;
    }

    /** Completes when the ranks are gone, with the reason. */
    CompletableFuture<Throwable> fault() {
        return fault;
    }

    /** Whether these ranks were of use: they matched a block, or had nothing to do. */
    boolean wasOfUse() {
        return hasMatched || !leftWork;
    }

    @Override
    public void close() {
        flow.close();
    }

    private void collect(Answer part) {
        Pending first = pending.element();
        first.sum = first.sum == null ? part : first.sum.merge(part);
        if (--first.partsLeft == 0) {
            hasAnswered = true;
            if (part instanceof Answer.Matched) {
                hasMatched = true;
            }
            pending.remove().answer.complete(first.sum);
        }
    }

    private void failPending() {
        for (Pending lost; (lost = pending.poll()) != null; ) {
            lost.answer.completeExceptionally(fault.join());
        }
    }
}
