package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.routing.Binding;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.Probe;
import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.core.internal.read.EventBatch;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Fills one queue's subqueues from its backlog. A page of events goes through the index once, as a publisher's would, for all
 * the subqueues that have yet to see it. So a thousand selectors cost about what one does.
 */
final class BacklogScanner {
    private static final int PAGE_EVENTS = 1024;

    /** A page that is being matched. {@code end} is the offset after it. */
    private record Page(List<MessageReference> references, long end, Map<DurableQueue, Subqueue> bySelector) {}

    private final DurableQueue queue;
    private final Database database;
    private final MessageStore messages;
    private final Router router;
    private final CommitPath commitPath;
    private final PublishQueue turns;

    private @Nullable Page page;
    private @Nullable Probe answer;
    private boolean servesHindmost;

    BacklogScanner(DurableQueue queue, Database database, MessageStore messages, Router router, CommitPath commitPath) {
        this.queue = queue;
        this.database = database;
        this.messages = messages;
        this.router = router;
        this.commitPath = commitPath;
        this.turns = router.newQueue();
    }

    /** Returns whether it has done anything. If it must wait for the index, {@code wake} runs afterwards. */
    boolean step(Set<Subqueue> behind, InFlightTable table, Runnable wake) {
        if (page != null && answer != null) {
            distribute(page, answer, table);
            page = null;
            answer = null;
            return true;
        }
        return page == null && !behind.isEmpty() && readPage(behind, wake);
    }

    void forget(Subqueue subqueue) {
        if (page != null && subqueue.awaitsPage) {
            page.bySelector.remove(subqueue.selector);
        }
        subqueue.awaitsPage = false;
    }

    private boolean readPage(Set<Subqueue> behind, Runnable wake) {
        // The hindmost catches up with the others and joins them. The foremost has every other page, so newcomers
        // cannot starve it.
        servesHindmost = !servesHindmost;
        Comparator<Subqueue> byCursor = Comparator.comparingLong(subqueue -> subqueue.cursor);
        long from = Collections.min(behind, servesHindmost ? byCursor : byCursor.reversed()).cursor;
        List<MessageReference> references = messages.references(queue, from, PAGE_EVENTS);
        if (from == 0 && !references.isEmpty()) {
            queue.raiseFloor(references.get(0).offset());
        }
        boolean isLast = references.size() < PAGE_EVENTS;
        EventBatch events = new EventBatch();
        if (behind.stream().anyMatch(subqueue -> subqueue.selector != null)) {
            readEvents(references, events);
            isLast &= events.size() == references.size();
            references = references.subList(0, events.size());
        }
        boolean isSettled = queue.backfill() == null && !queue.hasJournalledBelow(Long.MAX_VALUE);
        if (references.isEmpty() && !isSettled) {
            // Whatever fills the queue wakes it.
            return false;
        }
        long end = references.isEmpty()
                ? from
                : references.get(references.size() - 1).offset() + 1;
        Map<DurableQueue, Subqueue> bySelector = new HashMap<>();
        for (Subqueue subqueue : behind) {
            if (subqueue.cursor >= from && (isLast || subqueue.cursor < end)) {
                if (subqueue.selector == null) {
                    references.stream()
                            .filter(each -> each.offset() >= subqueue.cursor)
                            .forEach(each -> subqueue.add(each, each.deliverAtMillis()));
                    subqueue.cursor = Math.max(subqueue.cursor, end);
                } else if (!references.isEmpty()) {
                    bySelector.put(subqueue.selector, subqueue);
                    subqueue.awaitsPage = true;
                    subqueue.pageFrom = subqueue.cursor;
                }
                subqueue.isLive = isLast && isSettled;
            }
        }
        if (!bySelector.isEmpty()) {
            match(new Page(references, end, bySelector), events, wake);
        }
        return true;
    }

    private void readEvents(List<MessageReference> references, EventBatch events) {
        while (events.size() < references.size() && events.usedBytes() < Selector.READ_BYTES_PER_TURN) {
            for (StoredMessage message : messages.readAhead(references.subList(events.size(), references.size()))) {
                events.add(message.events(), message.event());
                events.setTime(events.size() - 1, message.events().timeMillis(message.event()));
            }
        }
    }

    private void match(Page read, EventBatch events, Runnable wake) {
        page = read;
        Set<Binding> wanted = read.bySelector.keySet().stream()
                .map(selector -> selector.binding)
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
        router.match(
                turns,
                events,
                Probe.of(wanted::contains, events.size()),
                probe -> commitPath.post(failure -> {
                    answer = probe;
                    wake.run();
                }));
    }

    private void distribute(Page matched, Probe probe, InFlightTable table) {
        for (int event = 0; event < probe.answered(); event++) {
            MessageReference reference = matched.references.get(event);
            for (Binding binding : probe.bindings(event)) {
                Subqueue subqueue = matched.bySelector.get(((QueueBinding) binding).queue);
                if (subqueue != null && reference.offset() >= subqueue.pageFrom) {
                    subqueue.add(reference, reference.deliverAtMillis());
                }
            }
            if (reference.isUnselected() && !probe.bindings(event).isEmpty() && database.isWritable()) {
                table.claim(reference.offset());
            }
        }
        boolean isWhole = probe.answered() == matched.references.size();
        long end =
                isWhole ? matched.end : matched.references.get(probe.answered()).offset();
        for (Subqueue subqueue : matched.bySelector.values()) {
            subqueue.awaitsPage = false;
            // One that went live may have fallen behind again since, and then its cursor is past the page.
            subqueue.cursor = Math.max(isWhole ? subqueue.cursor : subqueue.pageFrom, end);
            subqueue.isLive &= isWhole;
        }
    }
}
