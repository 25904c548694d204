package io.sluice.client;

import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Wire;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Something to send. */
sealed interface Outgoing {
    /** Memory that it takes while it waits to be sent. */
    int bytes();

    void fail(SluiceException cause);

    /** Consecutive events, which travel in one PUBLISH frame. The broker drops those that it gets twice. */
    final class Batch implements Outgoing {
        final FrameWriter frame;
        final long firstSequence;
        final List<CompletableFuture<Void>> answers = new ArrayList<>();

        /** The events whose callers are waiting for their answers. */
        final BitSet awaited = new BitSet(0);

        /** Unlike the answers, never handed to users, who could complete it. */
        final CompletableFuture<Void> settled = new CompletableFuture<>();

        /** How many requests its connection had sent before it. */
        long requestsBefore;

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

    /** A whole STEP frame. It is sent once: if it did not commit before its connection ended, its event comes again. */
    record Step(int id, FrameWriter frame, CompletableFuture<Void> answer) implements Outgoing {
        @Override
        public int bytes() {
            return Request.OVERHEAD + frame.size();
        }

        @Override
        public void fail(SluiceException cause) {
            answer.completeExceptionally(cause);
        }
    }

    /** What the broker confirms or rejects. Any can be sent again on the next connection. */
    sealed interface Request extends Outgoing {
        int OVERHEAD = 128;

        /** No subscription has this id. */
        int NO_ID = Integer.MAX_VALUE;

        int id();

        CompletableFuture<Void> answer();

        void writeTo(FrameWriter out);

        @Override
        default void fail(SluiceException cause) {
            answer().completeExceptionally(cause);
        }
    }

    /** A SUBSCRIBE or, with no filter, an UNSUBSCRIBE. */
    record Change(Subscription subscription, @Nullable String filter, CompletableFuture<Void> answer, boolean restores)
            implements Request {
        @Override
        public int id() {
            return subscription.id;
        }

        @Override
        public void writeTo(FrameWriter out) {
            out.begin(filter == null ? Wire.UNSUBSCRIBE : Wire.SUBSCRIBE).varint(subscription.id);
            if (filter != null) {
                out.text(subscription.topicPattern()).text(filter);
                subscription.fields().write(out);
            }
            out.end();
        }

        @Override
        public int bytes() {
            return OVERHEAD + (filter == null ? 0 : filter.length());
        }
    }

    /** A DELETE or, with no name, a request that does nothing, whose answer shows that the broker has had all before it. */
    record Deletion(@Nullable String name, CompletableFuture<Void> answer) implements Request {
        @Override
        public int id() {
            return NO_ID;
        }

        @Override
        public void writeTo(FrameWriter out) {
            (name == null
                            ? out.begin(Wire.UNSUBSCRIBE).varint(NO_ID)
                            : out.begin(Wire.DELETE).varint(NO_ID).text(name))
                    .end();
        }

        @Override
        public int bytes() {
            return OVERHEAD;
        }
    }
}
