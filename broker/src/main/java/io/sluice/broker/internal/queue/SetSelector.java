package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.SetName;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds the matches of stored events in a filter set, as the set is now. The events go through the index, as a publisher's do. */
final class SetSelector implements Selector {
    /** Both parts are null for an event that is not picked. */
    private record Verdict(
            @Nullable MatchList matches, @Nullable SluiceException refusal) {}

    private static final Verdict NO_MATCH = new Verdict(null, null);

    private final MessageStore messages;
    private final Router router;
    private final CommitPath commitPath;
    private final Predicate<StoredMessage> takes;
    private final SetName set;
    private final PublishQueue turns;

    /** By offset: the answers to the last probe that have not been used. */
    private final Map<Long, Verdict> verdicts = new HashMap<>();

    /** How many events to ask about. A probe answers fewer if their match lists are long. */
    private int probeSize = DeliveryScheduler.EVENTS_PER_TURN;

    private boolean isWaiting;

    SetSelector(
            MessageStore messages, Router router, CommitPath commitPath, Predicate<StoredMessage> takes, SetName set) {
        this.messages = messages;
        this.router = router;
        this.commitPath = commitPath;
        this.takes = takes;
        this.set = set;
        this.turns = router.newQueue();
    }

    @Override
    public boolean isWaiting() {
        return isWaiting;
    }

    @Override
    public int select(List<MessageReference> references, Sink sink, Runnable wake) {
        int done = 0;
        for (; done < references.size() && !sink.isFull(); done++) {
            MessageReference reference = references.get(done);
            Verdict verdict = verdicts.remove(reference.offset());
            if (verdict == null) {
                probe(references.subList(done, references.size()), wake);
                break;
            } else if (verdict.refusal() != null) {
                sink.onRefused(reference, verdict.refusal());
            } else if (verdict.matches() != null) {
                sink.accept(reference, messages.read(reference), verdict.matches());
            }
        }
        return done;
    }

    private void probe(List<MessageReference> references, Runnable wake) {
        verdicts.clear();
        EventBatch events = new EventBatch();
        List<Long> offsets = new ArrayList<>();
        for (int i = 0, bytes = 0;
                i < references.size() && events.size() < probeSize && bytes < READ_BYTES_PER_TURN;
                i++) {
            StoredMessage message = messages.read(references.get(i));
            bytes += references.get(i).size();
            if (takes.test(message)) {
                events.add(message.events(), message.event());
                events.setTime(events.size() - 1, message.events().timeMillis(message.event()));
                offsets.add(references.get(i).offset());
            } else {
                verdicts.put(references.get(i).offset(), NO_MATCH);
            }
        }
        if (offsets.isEmpty()) {
            return;
        }
        isWaiting = true;
        router.match(
                turns,
                events,
                set,
                probe -> commitPath.post(failure -> {
                    for (int event = 0; event < probe.answered(); event++) {
                        verdicts.put(offsets.get(event), new Verdict(probe.matches(event), probe.refusal(event)));
                    }
                    probeSize = probe.answered() < offsets.size()
                            ? probe.answered()
                            : Math.min(2 * probeSize, DeliveryScheduler.EVENTS_PER_TURN);
                    isWaiting = false;
                    wake.run();
                }));
    }
}
