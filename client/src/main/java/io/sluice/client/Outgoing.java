package io.sluice.client;

import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Wire;
import java.util.ArrayList;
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

        Batch(long firstSequence, int capacity) {
            this.firstSequence = firstSequence;
            this.frame = new FrameWriter(capacity).begin(Wire.PUBLISH).varint(firstSequence);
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
