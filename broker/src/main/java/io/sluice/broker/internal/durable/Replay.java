package io.sluice.broker.internal.durable;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.Subscriber;
import io.sluice.broker.internal.store.Entry;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.Storage;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads history through a subscriber's filter until it has caught up. Until then the subscriber passes over the live
 * events that are in that history. Both happen on the keeper's thread, so there is no gap between them and no overlap.
 */
public final class Replay implements Task, Feeds.Feed {

    private final Keeper keeper;
    private final Subscriber subscriber;
    private final Storage start;
    private final List<String> logNames;
    private final Selection selection;
    private final Runnable wake;
    private long cursor;
    private long reportedExpiry;
    private boolean hasBegun;
    private boolean isOver;

    /** For the connection's thread. Throws {@link SluiceException} if there is no such history. As a task, it starts. */
    public Replay(Keeper keeper, Subscriber subscriber, Storage start, String topicPattern, String filter) {
        this.keeper = keeper;
        this.subscriber = subscriber;
        this.start = start;
        this.logNames = keeper.histories.namesFor(topicPattern, start.kind() == Storage.Kind.LAST_VALUES);
        this.selection = new Selection(keeper.ledger, subscriber.outbox, subscriber.id, topicPattern, filter);
        this.wake = keeper.waking(this);
        subscriber.replayFlag = start.replayFlag();
    }

    @Override
    public void complete(@Nullable SluiceException failure) {
        keeper.feeds.wake(this);
    }

    public Task stopping() {
        return failure -> isOver = true;
    }

    @Override
    public boolean serve() {
        if (isOver || !subscriber.outbox.hasRoomForPaced(wake)) {
            return false;
        }
        List<Backlog> logs = logNames.stream()
                .map(keeper.catalog::find)
                .filter(Objects::nonNull)
                .toList();
        if (!hasBegun) {
            hasBegun = true;
            cursor = start.kind() != Storage.Kind.FROM_TIME
                    ? start.number()
                    : logs.stream()
                            .mapToLong(log -> keeper.ledger.offsetAt(log, start.number()))
                            .max()
                            .orElse(0);
        }
        // Each log's page is complete only up to its last entry.
        TreeMap<Long, Entry> next = new TreeMap<>();
        long knownUpTo = Long.MAX_VALUE;
        for (Backlog log : logs) {
            List<Entry> page = keeper.ledger.entries(log, cursor, Feeds.ENTRIES_PER_TURN);
            page.forEach(entry -> next.put(entry.offset(), entry));
            knownUpTo = page.size() < Feeds.ENTRIES_PER_TURN
                    ? knownUpTo
                    : Math.min(knownUpTo, page.get(page.size() - 1).offset());
        }
        reportExpiry(logs);
        List<Entry> known = List.copyOf(next.headMap(knownUpTo, true).values());
        int read = selection.send(known, start.replayFlag());
        cursor = read == 0 ? cursor : known.get(read - 1).offset() + 1;
        isOver = read == known.size() && knownUpTo == Long.MAX_VALUE;
        if (isOver) {
            subscriber.replayFlag = 0;
        }
        return !isOver;
    }

    private void reportExpiry(List<Backlog> logs) {
        long expired = logs.stream().mapToLong(Backlog::watermark).max().orElse(0);
        if (cursor > 0 && expired > Math.max(cursor, reportedExpiry)) {
            subscriber.outbox.add(new Outbox.Missed(0));
        }
        reportedExpiry = expired;
    }
}
