package io.sluice.broker.internal.durable;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.delivery.Extras;
import io.sluice.broker.internal.delivery.Mark;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.Routing;
import io.sluice.broker.internal.store.Definition;
import io.sluice.broker.internal.store.Entry;
import io.sluice.broker.internal.store.Ledger;
import io.sluice.broker.internal.store.Notes;
import io.sluice.broker.internal.store.Producer;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Wire;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Decides, for each event of a slice, whether it is a repeat, is refused or is stored, and delivers it live after the commit. */
final class Admission implements Task {
    private static final int BYTES_PER_MATCH = 24;

    private final Keeper keeper;
    private final Publication publication;
    private final Routing routing;
    private final Outbox.Source publisher;
    private final int first;

    // By event from the first.
    private final long[] marks;
    private final @Nullable SluiceException[] refusals;
    private final BitSet repeats = new BitSet();

    private final List<Backlog> wanting = new ArrayList<>();
    private final Map<Backlog, @Nullable String[]> keys = new HashMap<>();
    private @Nullable SluiceException refusedBefore;

    Admission(Keeper keeper, Publication publication, Routing routing, Outbox.Source publisher) {
        this.keeper = keeper;
        this.publication = publication;
        this.routing = routing;
        this.publisher = publisher;
        this.first = routing.matches.firstEvent();
        this.marks = new long[routing.matches.endOfEvents() - first];
        this.refusals = new SluiceException[marks.length];
    }

    @Override
    public long bytes() {
        return routing.events.data().length + (long) BYTES_PER_MATCH * (routing.targets.length + marks.length);
    }

    @Override
    public void prepare() {
        Producer producer = publication.producer;
        boolean storedAny = false;
        SluiceException refusalOfAll = publication.isAllOrNothing ? refusalOfAll() : null;
        for (int i = 0; i < marks.length; i++) {
            long sequence = publication.sequence(first + i);
            if (producer != null && sequence <= producer.lastSequence) {
                repeats.set(i);
                keeper.meters.dropped.add("repeat", 1);
                marks[i] = Mark.WITHHELD;
                continue;
            }
            if (producer != null) {
                producer.lastSequence = sequence;
            }
            int event = first + i;
            findWanting(event);
            SluiceException refusal = publication.isAllOrNothing ? refusalOfAll : refusal(event, Map.of());
            if (refusal != null) {
                refuse(i, refusal);
                continue;
            }
            writeNoteAndRemoval(event);
            if (!wanting.isEmpty()) {
                marks[i] = store(event);
                storedAny = true;
            }
        }
        if (storedAny && producer != null) {
            producer.write(keeper.store.transaction());
        }
    }

    @Override
    public void complete(@Nullable SluiceException failure) {
        for (int i = 0; i < marks.length; i++) {
            long sequence = publication.sequence(first + i);
            if (failure != null
                    && marks[i] != Mark.WITHHELD
                    && (marks[i] != Mark.NOT_STORED || publication.isAllOrNothing || writesAnyway(first + i))) {
                refuse(i, failure);
            }
            SluiceException refusal =
                    repeats.get(i) && requireNonNull(publication.producer).wasRefused(sequence)
                            ? refusedBefore()
                            : refusals[i];
            if (refusal != null) {
                publication.refusals.add(new Publication.Refusal(sequence, refusal));
            }
        }
        routing.deliver(publisher, marks);
    }

    private void findWanting(int event) {
        wanting.clear();
        for (int match = routing.matches.firstMatch(event); match < routing.matches.endOfMatches(event); match++) {
            Backlog backlog = routing.targets[match] instanceof Route route ? route.target() : null;
            if (backlog != null && wants(backlog, event)) {
                wanting.add(backlog);
            }
        }
        Backlog deadLetters = publication.isDeadLetters ? keeper.histories.deadLetters() : null;
        if (deadLetters != null && !wanting.contains(deadLetters)) {
            wanting.add(deadLetters);
        }
        Backlog retained = Extras.isRetained(routing.events, event) && routing.events.bodyLength(event) > 0
                ? keeper.histories.retainedMessages()
                : null;
        if (retained != null) {
            wanting.add(retained);
        }
    }

    /** Whether the event needs the store whatever the filters say. */
    private boolean writesAnyway(int event) {
        return publication.isDeadLetters
                || publication.notes.containsKey(event)
                || (Extras.isRetained(routing.events, event)
                        && (routing.events.bodyLength(event) > 0 || keeper.store.exists()));
    }

    /** An empty retained message removes the one before it. */
    private void writeNoteAndRemoval(int event) {
        Notes.Note note = publication.notes.get(event);
        if (note != null) {
            Notes.write(keeper.store.transaction(), note, true);
        }
        boolean removes = Extras.isRetained(routing.events, event)
                && routing.events.bodyLength(event) == 0
                && keeper.store.exists();
        Backlog retained = removes ? keeper.histories.retainedMessages() : null;
        Entry older = retained == null ? null : replaced(retained, event);
        if (retained != null && older != null) {
            keeper.ledger.release(retained, older);
            keeper.ledger.setLastOf(retained, routing.events.topic(event), null);
        }
    }

    private @Nullable SluiceException refusalOfAll() {
        Map<Backlog, Long> added = new HashMap<>();
        SluiceException refusal = null;
        for (int event = first; refusal == null && event < first + marks.length; event++) {
            findWanting(event);
            refusal = refusal(event, added);
            long size = Ledger.sizeOf(routing.events, event);
            wanting.forEach(backlog -> added.merge(backlog, size, Long::sum));
        }
        return refusal;
    }

    private boolean wants(Backlog backlog, int event) {
        // Or a user could fill a backlog, and so hold up publishers, with events that it may not read.
        if (!keeper.users.named(backlog.definition().owner()).mayRead(routing.events, event)) {
            return false;
        }
        return switch (backlog.kind()) {
            case LAST_VALUES -> key(backlog, event) != null;
            // A group on # would otherwise be handed the very event that it has just given up on.
            case GROUP ->
                !publication.isDeadLetters
                        || Histories.namesDeadLetters(backlog.definition().topicPattern());
            // An MQTT session that is away is not kept what was sent at most once.
            case DURABLE ->
                backlog.dispatch != null
                        || !Extras.isAtMostOnce(routing.events, event)
                        || !backlog.definition().name().startsWith(Keeper.SESSION_PREFIX);
            default -> true;
        };
    }

    private @Nullable SluiceException refusal(int event, Map<Backlog, Long> alsoAdded) {
        if (wanting.isEmpty()) {
            return writesAnyway(event) ? keeper.store.refusalToWrite() : null;
        }
        SluiceException refusal = keeper.store.refusalToAdd();
        long limit = keeper.policy.maxBacklogBytes();
        int size = Ledger.sizeOf(routing.events, event);
        for (int i = 0; refusal == null && i < wanting.size(); i++) {
            Backlog backlog = wanting.get(i);
            if (backlog.bytes() + alsoAdded.getOrDefault(backlog, 0L) + size > limit
                    && backlog.kind() != Definition.Kind.HISTORY
                    && replaced(backlog, event) == null) {
                refusal = new SluiceException(
                        Code.BACKLOG_FULL,
                        true,
                        backlog + " cannot take the event within its limit of " + limit + " bytes (max-backlog)");
            }
        }
        return refusal;
    }

    private long store(int event) {
        Entry entry = keeper.ledger.append(routing.events, event, wanting);
        int flags = 0;
        for (Backlog backlog : wanting) {
            backlog.matches++;
            if (backlog.kind() == Definition.Kind.HISTORY) {
                flags |= Wire.RETAINED;
            } else if (backlog.kind() == Definition.Kind.LAST_VALUES) {
                flags |= backlog.route == null ? 0 : Wire.LAST_VALUE;
                Entry older = replaced(backlog, event);
                if (older != null) {
                    keeper.ledger.release(backlog, older);
                }
                keeper.ledger.setLastOf(backlog, requireNonNull(key(backlog, event)), entry);
            } else if (backlog.dispatch != null) {
                keeper.feeds.wake(backlog.dispatch);
            }
        }
        return Mark.of(entry.offset(), flags);
    }

    private SluiceException refusedBefore() {
        if (refusedBefore == null) {
            refusedBefore = new SluiceException(
                    Code.OTHER,
                    true,
                    "the event was refused, and the reason was lost with the connection; publish it anew");
        }
        return refusedBefore;
    }

    private void refuse(int i, SluiceException cause) {
        marks[i] = Mark.WITHHELD;
        refusals[i] = cause;
        keeper.meters.refused.add(cause);
        if (publication.producer != null) {
            publication.producer.noteRefusal(publication.sequence(first + i));
        }
    }

    private @Nullable Entry replaced(Backlog backlog, int event) {
        return backlog.keyField == null ? null : keeper.ledger.lastOf(backlog, requireNonNull(key(backlog, event)));
    }

    private @Nullable String key(Backlog backlog, int event) {
        return keys.computeIfAbsent(backlog, log -> requireNonNull(log.keyField).keysOf(routing.events))[event];
    }
}
