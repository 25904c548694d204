package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.routing.LiveBinding;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.client.internal.Storage;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;

/**
 * Reads history through a subscription's filter until it has caught up. Until then, the subscription skips the live
 * events that are in that history. Both happen on the store's thread, so there is no gap between them and no overlap.
 */
final class Replay extends StoreReader {
    private final QueueRegistry registry;
    private final MessageStore messages;
    private final Offsets offsets;
    private final LiveBinding binding;
    private final Storage.Replay start;
    private final List<String> queueNames;
    private long cursor = -1;
    private long reportedExpiry;

    /** The next offset at the moment when the subscription took effect. */
    private long firstLiveOffset;

    Replay(
            FilteredReader reader,
            DeliveryScheduler scheduler,
            QueueRegistry registry,
            MessageStore messages,
            Offsets offsets,
            LiveBinding binding,
            Storage.Replay start,
            List<String> queueNames) {
        super(reader, scheduler);
        this.registry = registry;
        this.messages = messages;
        this.offsets = offsets;
        this.binding = binding;
        this.start = start;
        this.queueNames = queueNames;
        binding.skipLiveEventsWith(start.flag());
    }

    @Override
    public void prepare() {
        firstLiveOffset = offsets.next();
    }

    @Override
    boolean sendPage() {
        List<DurableQueue> queues =
                queueNames.stream().map(registry::find).filter(Objects::nonNull).toList();
        if (cursor < 0) {
            cursor = firstOffset(queues);
        }
        // The queues are merged by offset. A full page says nothing of what its queue has after the page's end.
        TreeMap<Long, MessageReference> merged = new TreeMap<>();
        long knownUpTo = Long.MAX_VALUE;
        for (DurableQueue queue : queues) {
            List<MessageReference> page = messages.references(queue, cursor, DeliveryScheduler.EVENTS_PER_TURN);
            page.forEach(reference -> merged.put(reference.offset(), reference));
            if (page.size() == DeliveryScheduler.EVENTS_PER_TURN) {
                knownUpTo = Math.min(knownUpTo, page.get(page.size() - 1).offset());
            }
        }
        reportExpiry(queues);
        List<MessageReference> known =
                List.copyOf(merged.headMap(knownUpTo, true).values());
        int read = reader.send(known, start.flag(), wake);
        cursor = read == 0 ? cursor : known.get(read - 1).offset() + 1;
        boolean hasCaughtUp = read == known.size() && knownUpTo == Long.MAX_VALUE;
        if (hasCaughtUp) {
            binding.skipLiveEventsWith(0);
        }
        return !hasCaughtUp;
    }

    private long firstOffset(List<DurableQueue> queues) {
        if (start instanceof Storage.FromTime time) {
            // No queue has an event of that time or later below its own answer, so the least of those that have any
            // counts.
            return queues.stream()
                    .flatMap(queue -> messages.references(queue, messages.offsetAt(queue, time.millis()), 1).stream())
                    .mapToLong(MessageReference::offset)
                    .min()
                    .orElse(offsets.next());
        }
        Storage.FromOffset from = (Storage.FromOffset) start;
        long end = from.epoch() > 0 ? Math.min(offsets.endOf(from.epoch()), offsets.next()) : firstLiveOffset;
        if (from.offset() <= end) {
            return from.offset();
        }
        reader.sendNotice(Outbox.HistoryGap.REWOUND);
        return from.epoch() == Storage.FromOffset.UNKNOWN_EPOCH ? offsets.firstOfEpoch() : end;
    }

    private void reportExpiry(List<DurableQueue> queues) {
        long expired = queues.stream().mapToLong(DurableQueue::watermark).max().orElse(0);
        if (cursor > 0 && expired > Math.max(cursor, reportedExpiry)) {
            reader.sendNotice(Outbox.HistoryGap.EXPIRED);
        }
        reportedExpiry = expired;
    }
}
