package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.LastValueIndex;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.List;

/** Sends a new subscription the retained messages that match its pattern. Later ones reach it live. */
final class RetainedMessages extends StoreReader {
    private final Database database;
    private final Retention retention;
    private final LastValueIndex lastValues;
    private final Offsets offsets;
    private final TopicPattern pattern;
    private String from = "";
    private long firstLiveOffset;

    RetainedMessages(
            FilteredReader reader,
            DeliveryScheduler scheduler,
            Database database,
            Retention retention,
            LastValueIndex lastValues,
            Offsets offsets,
            TopicPattern pattern) {
        super(reader, scheduler);
        this.database = database;
        this.retention = retention;
        this.lastValues = lastValues;
        this.offsets = offsets;
        this.pattern = pattern;
    }

    @Override
    public void prepare() {
        firstLiveOffset = offsets.next();
    }

    /** The first page goes at once, ahead of any live event. */
    @Override
    public void start() {
        if ((database.exists() && !database.isReadable()) || send()) {
            super.start();
        }
    }

    @Override
    boolean sendPage() {
        DurableQueue queue = retention.findRetainedMessages();
        if (queue == null) {
            return false;
        }
        LastValueIndex.Page page = lastValues.search(queue, pattern, from, DeliveryScheduler.EVENTS_PER_TURN);
        List<LastValueIndex.LastValue> wanted = page.values().stream()
                .filter(last -> last.reference().offset() < firstLiveOffset)
                .toList();
        int sent = reader.send(
                wanted.stream().map(LastValueIndex.LastValue::reference).toList(),
                OffsetAndFlags.RETAINED_MESSAGE,
                wake);
        String next = sent < wanted.size() ? wanted.get(sent).key() : page.next();
        from = next == null ? from : next;
        return next != null;
    }
}
