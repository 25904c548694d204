package io.sluice.rules.internal.run;

import io.sluice.rules.RejectedEventException;
import org.jspecify.annotations.Nullable;

/** Receives what a {@link Run} gives. */
public interface Output {
    /**
     * One result.
     *
     * @param isPassedOn whether the body is an event's own, from {@code SELECT *}
     * @param isRow whether that event was a row of a CSV
     * @param topic null without INTO, or if its expression gave no text
     */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Row(
            byte[] body,
            boolean isPassedOn,
            boolean isRow,
            @Nullable String topic,
            Sources sources) {}

    void onRow(Row row);

    /** A row could not be made. */
    void onFailure(RejectedEventException cause, Sources sources);

    /** Whether the run should stop at the next point from which it can go on later. */
    default boolean isFull() {
        return false;
    }
}
