package io.sluice.broker.internal.bridge;

import org.jspecify.annotations.Nullable;

/**
 * A bridge as an operator sees it. Its counts run from when this broker started, or began to lead.
 *
 * @param spec its settings must not be shown
 * @param looped the records from Kafka that it has dropped, since they had left this broker before
 * @param lag the events that wait at the source, or null while that cannot be asked
 * @param lastError empty if there has been none
 */
public record BridgeInfo(
        String name,
        BridgeSpec spec,
        State state,
        long forwarded,
        long looped,
        long deadLetters,
        @Nullable Long lag,
        String lastError) {
    public enum State {
        CONNECTING,
        RUNNING,
        /** The target has no room, or is slow to answer. */
        PAUSED,
        FAILING
    }
}
