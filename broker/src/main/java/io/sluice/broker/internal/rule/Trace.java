package io.sluice.broker.internal.rule;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The events behind one event, depth first: each is followed by its sources.
 *
 * @param isComplete false if it was cut short at its limit
 */
public record Trace(List<Node> nodes, boolean isComplete) {
    private static final int MAX_NODES = 1000;
    private static final long MAX_BYTES = 4 << 20;

    /** {@code event} is a batch of one, or null if the event is no longer kept or the viewer may not read it. */
    public record Node(int depth, long offset, @Nullable EventBatch event) {}

    /** Only for the store's thread. Throws {@link SluiceException} unless the viewer can see an event at that offset. */
    static Trace of(MessageStore messages, User viewer, long offset) {
        List<Node> nodes = new ArrayList<>();
        ArrayDeque<Node> unread = new ArrayDeque<>(List.of(new Node(0, offset, null)));
        for (long bytes = 0; !unread.isEmpty() && nodes.size() < MAX_NODES && bytes < MAX_BYTES; ) {
            Node next = unread.pop();
            EventBatch event = messages.find(next.offset);
            bytes += event == null ? 0 : event.length(0);
            boolean isShown = event != null && Events.isReadableBy(viewer, event, 0);
            nodes.add(new Node(next.depth, next.offset, isShown ? event : null));
            long[] sources = isShown ? Lineage.sourcesOf(requireNonNull(event), 0) : new long[0];
            for (int i = sources.length - 1; i >= 0; i--) {
                // A source was stored earlier, so even false headers cannot make a loop.
                if (sources[i] < next.offset) {
                    unread.push(new Node(next.depth + 1, sources[i], null));
                }
            }
        }
        if (nodes.get(0).event == null) {
            throw new SluiceException(
                    SluiceException.Code.NOT_FOUND,
                    false,
                    "the broker keeps no event at offset " + offset
                            + " that you may read; --retain keeps a topic's events");
        }
        return new Trace(nodes, unread.isEmpty());
    }
}
