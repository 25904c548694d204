package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.LastValueIndex;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.List;

/** Sends a new subscription the retained messages, found by the fixed start of its pattern. Later ones reach it live. */
final class RetainedMessages extends StoreReader {
    private final Database database;
    private final Retention retention;
    private final LastValueIndex lastValues;
    private final Offsets offsets;
    private final TopicPattern pattern;
    private final String prefix;
    private String from;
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
        this.prefix = String.join(
                "/",
                pattern.levels().stream()
                        .takeWhile(level -> !level.equals(TopicPattern.ANY_LEVEL))
                        .toList());
        this.from = prefix;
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
        boolean isExact = !pattern.open() && !pattern.levels().contains(TopicPattern.ANY_LEVEL);
        int most = isExact ? 1 : DeliveryScheduler.EVENTS_PER_TURN;
        List<LastValueIndex.LastValue> page = lastValues.scan(queue, prefix, from, most);
        List<LastValueIndex.LastValue> wanted = page.stream()
                .filter(last -> last.reference().offset() < firstLiveOffset && pattern.matches(last.key()))
                .toList();
        int sent = reader.send(
                wanted.stream().map(LastValueIndex.LastValue::reference).toList(),
                OffsetAndFlags.RETAINED_MESSAGE,
                wake);
        if (sent == wanted.size() && (isExact || page.size() < most)) {
            return false;
        }
        from = sent < wanted.size()
                ? wanted.get(sent).key()
                : page.get(most - 1).key() + "\0";
        return true;
    }
}
