package io.sluice.client;

import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Wire;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Something to send, which the broker will answer. */
sealed interface Outgoing {
    /** Memory that it takes while it waits to be sent. */
    int bytes();

    void fail(SluiceException cause);

    /** Consecutive events, which travel in one PUBLISH frame. */
    final class Batch implements Outgoing {
        final FrameWriter frame;
        final long firstSequence;
        final List<CompletableFuture<Void>> answers = new ArrayList<>();

        /** The events whose callers are waiting for their answers. */
        final BitSet awaited = new BitSet(0);

        /** Unlike the answers, never handed to users, who could complete it. */
        final CompletableFuture<Void> settled = new CompletableFuture<>();

        Batch(long firstSequence, int capacity) {
            this.firstSequence = firstSequence;
            this.frame = new FrameWriter(capacity).begin(Wire.PUBLISH).varint(firstSequence);
        }

        CompletableFuture<Void> addAnswer(boolean isAwaited) {
            if (isAwaited) {
                awaited.set(answers.size());
            }
            answers.add(new CompletableFuture<>());
            return answers.get(answers.size() - 1);
        }

        /** Whether some event's failure would reach nobody but a flush. */
        boolean hasUnawaited() {
            return awaited.cardinality() < answers.size();
        }

        void acknowledge() {
            for (CompletableFuture<Void> answer : answers) {
                answer.complete(null);
            }
            settled.complete(null);
        }

        long lastSequence() {
            return firstSequence + answers.size() - 1;
        }

        @Override
        public int bytes() {
            return frame.size();
        }

        @Override
        public void fail(SluiceException cause) {
            answers.forEach(answer -> answer.completeExceptionally(cause));
            settled.complete(null);
        }
    }

    /** A SUBSCRIBE or, with no filter, an UNSUBSCRIBE. Either can safely be sent twice. */
    record Request(Subscription subscription, @Nullable String filter, CompletableFuture<Void> answer, boolean restores)
            implements Outgoing {
        private static final int OVERHEAD = 128;

        void writeTo(FrameWriter out) {
            out.begin(filter == null ? Wire.UNSUBSCRIBE : Wire.SUBSCRIBE).varint(subscription.id);
            if (filter != null) {
                out.text(subscription.topicPattern()).text(filter);
            }
            out.end();
        }

        @Override
        public int bytes() {
            return OVERHEAD + (filter == null ? 0 : filter.length());
        }

        @Override
        public void fail(SluiceException cause) {
            answer.completeExceptionally(cause);
        }
    }
}
