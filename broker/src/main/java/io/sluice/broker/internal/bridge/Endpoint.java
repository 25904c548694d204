package io.sluice.broker.internal.bridge;

import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;

/**
 * One end of a bridge. Only the bridge's thread calls it, and any call may wait. A failure is a {@link SluiceException}, after
 * which both ends are closed and opened again.
 */
public interface Endpoint {
    /** Makes the ends that a scheme stands for. It is found with {@link ServiceLoader}, once a bridge has such a URL. */
    interface Provider {
        String scheme();

        /**
         * Connects to nothing yet.
         *
         * @param id the bridge's, which no other broker's has
         */
        Endpoint endpoint(BridgeSpec spec, String id);
    }

    /** Gives events again until they are acknowledged. */
    interface Source extends AutoCloseable {
        /** With {@code isIdle}, all that it has given is acknowledged, and it waits up to a second for more. Otherwise it hardly waits. */
        List<Batch> poll(boolean isIdle);

        void acknowledge(String partition, Position position);

        /** A paused partition gives no batches. */
        default void pause(String partition, boolean isPaused) {}

        /** The events that have not been acknowledged. It is asked about once a second. */
        long lag();

        @Override
        void close();
    }

    interface Sink extends AutoCloseable {
        /** As in {@link BridgedEvent#VIA}. */
        String id();

        /** How far it had got in each partition when it was opened. One that cannot tell may get events twice. */
        Map<String, Position> positions();

        /** How many writes of one partition may be under way. With more than one, those behind a write that fails must fail. */
        default int window() {
            return 1;
        }

        /**
         * If it fails for want of room, none of its events has been taken.
         *
         * @param after the position of the last event of the write before
         */
        CompletableFuture<?> write(String partition, Position after, List<BridgedEvent> events);

        @Override
        default void close() {}
    }

    /** Keeps, on this broker, an event that the other end will never take. */
    interface DeadLetters {
        CompletableFuture<?> add(BridgedEvent event, String reason);
    }

    Source openSource(Sink sink);

    Sink openSink(DeadLetters deadLetters);

    /** Deletes what it keeps for the bridge, if anything. */
    default void forget() {}
}
