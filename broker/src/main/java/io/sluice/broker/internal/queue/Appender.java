package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.routing.MatchedBatch;
import io.sluice.broker.internal.routing.Producer;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.routing.StoreTask;
import io.sluice.broker.internal.store.FanOutJournal;
import io.sluice.broker.internal.store.LastValueIndex;
import io.sluice.broker.internal.store.MessageCache;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.ProducerStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.util.Ints;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Stores the events that queues want. Their live delivery and their acknowledgement follow the commit. */
public final class Appender {
    /** Beyond this many references, the rest of a batch goes through the fan-out journal too. */
    private static final int MAX_DIRECT_REFERENCES = 32_768;

    private record Appended(
            DurableQueue queue,
            MessageReference reference,
            long previousEnd,
            @Nullable List<DurableQueue> selectors) {}

    private final Admission admission;
    private final MessageStore messages;
    private final MessageCache cache;
    private final LastValueIndex lastValues;
    private final FanOutJournal journal;
    private final FanOutWriter fanOut;
    private final Retention retention;
    private final QueueTrimmer trimmer;
    private final ProducerStore producers;
    private final Router router;
    private final Meters meters;

    public Appender(
            Admission admission,
            MessageStore messages,
            MessageCache cache,
            LastValueIndex lastValues,
            FanOutJournal journal,
            FanOutWriter fanOut,
            Retention retention,
            QueueTrimmer trimmer,
            ProducerStore producers,
            Router router,
            Meters meters) {
        this.trimmer = trimmer;
        this.admission = admission;
        this.messages = messages;
        this.cache = cache;
        this.lastValues = lastValues;
        this.journal = journal;
        this.fanOut = fanOut;
        this.retention = retention;
        this.producers = producers;
        this.router = router;
        this.meters = meters;
    }

    StoreTask newTask(MatchedBatch matched) {
        return new AppendTask(matched);
    }

    /** Finds each event of a batch to be a duplicate, refused, stored, or only for live subscribers. */
    private final class AppendTask implements StoreTask {
        private final MatchedBatch matched;
        private final PublishBatch batch;
        private final @Nullable Producer producer;
        private final int first;

        // By event from the first.
        private final long[] offsets;
        private final @Nullable SluiceException[] refusals;
        private final BitSet duplicates = new BitSet();
        private final BitSet written = new BitSet();

        /** The numbers of the stored events, whose offsets are consecutive. */
        private final Ints stored = new Ints();

        private final List<Appended> appended = new ArrayList<>();
        private int directReferences;
        private boolean usesJournal;
        private boolean hasConsumers;

        AppendTask(MatchedBatch matched) {
            this.matched = matched;
            this.batch = matched.batch();
            this.producer = batch.producer();
            this.first = matched.firstEvent();
            this.offsets = new long[matched.endOfEvents() - first];
            this.refusals = new SluiceException[offsets.length];
        }

        @Override
        public void prepare() {
            boolean isAtomic = batch.kind() == PublishBatch.Kind.ATOMIC;
            SluiceException refusalOfAll = isAtomic ? admission.refusalOfAll(matched) : null;
            for (int event = first; event < matched.endOfEvents(); event++) {
                if (isDuplicate(event)) {
                    continue;
                }
                SluiceException refusal = isAtomic ? refusalOfAll : matched.refusal(event);
                List<DurableQueue> queues = refusal == null ? admission.select(matched, event) : List.of();
                refusal = refusal != null || isAtomic ? refusal : admission.refusal(batch, event);
                if (refusal != null) {
                    refuse(event, refusal);
                } else {
                    take(event, queues);
                }
            }
            if (usesJournal) {
                journal.flush();
            }
            if (stored.size > 0 && producer != null) {
                producer.writeTo(producers);
            }
        }

        @Override
        public void complete(@Nullable SluiceException failure) {
            boolean failsAll = batch.kind() == PublishBatch.Kind.ATOMIC && !written.isEmpty();
            SluiceException refusedBefore = null;
            for (int i = 0; i < offsets.length; i++) {
                if (failure != null && (failsAll || written.get(i))) {
                    refuse(first + i, failure);
                } else if (duplicates.get(i) && requireNonNull(producer).wasRefused(batch.sequence(first + i))) {
                    refusedBefore = refusedBefore != null ? refusedBefore : refusedBefore();
                    refusals[i] = refusedBefore;
                }
                SluiceException refusal = refusals[i];
                if (refusal != null) {
                    batch.refuse(first + i, refusal);
                }
            }
            if (failure == null) {
                announce();
            }
            router.deliver(matched, offsets);
        }

        private boolean isDuplicate(int event) {
            if (producer == null) {
                return false;
            }
            if (!producer.hasSeen(batch.sequence(event))) {
                producer.advanceTo(batch.sequence(event));
                return false;
            }
            duplicates.set(event - first);
            offsets[event - first] = OffsetAndFlags.WITHHELD;
            meters.dropped.add("repeat", 1);
            return true;
        }

        private void take(int event, List<DurableQueue> queues) {
            if (admission.skipped() > 0) {
                meters.dropped.add("queue_full", admission.skipped());
            }
            Runnable companion = batch.companionOf(event);
            if (companion != null) {
                companion.run();
                written.set(event - first);
            }
            DurableQueue retained =
                    Admission.isTombstone(batch.events(), event) ? retention.findRetainedMessages() : null;
            if (retained != null) {
                replaceLastValue(retained, batch.events().topic(event), null);
                written.set(event - first);
            }
            if (!queues.isEmpty()) {
                offsets[event - first] = store(event, queues);
                stored.add(event);
                written.set(event - first);
            }
        }

        /** Returns the event's {@link OffsetAndFlags}. */
        private long store(int event, List<DurableQueue> queues) {
            MessageReference reference = messages.append(batch.events(), event, queues.size());
            boolean isWide = queues.size() > MatchedBatch.MAX_DIRECT_QUEUES || directReferences > MAX_DIRECT_REFERENCES;
            int flags = 0;
            admission.bindings().forEach(binding -> binding.matches++);
            for (DurableQueue queue : queues) {
                queue.matches++;
                hasConsumers |= queue.dispatcher != null || queue.onGrowing != null;
                queue.wakeReader();
                trimmer.onGrowing(queue);
                MatchList matches = admission.matchesIn(queue);

                List<DurableQueue> selectors = admission.selectorsIn(queue);
                if (selectors != null) {
                    selectors.forEach(selector -> selector.matches++);
                }
                // The journal has no room for what subqueues need to know.
                boolean isPlain = !queue.needsSubqueues() && queue.subqueues == null && !reference.isScheduled();
                if (isWide
                        && isPlain
                        && queue.kind().isConsumed()
                        && (matches == null || MessageReference.isShort(matches))) {
                    journal.enqueue(queue, reference, matches);
                    usesJournal = true;
                    continue;
                }
                long previousEnd = queue.readableEnd();
                MessageReference own = messages.enqueue(
                        queue, admission.isUnselectedIn(queue) ? reference.asUnselected(true) : reference, matches);
                if (queue.dispatcher != null || queue.subqueues != null) {
                    appended.add(new Appended(queue, own, previousEnd, selectors));
                }
                directReferences++;
                if (queue.kind() == QueueDefinition.Kind.HISTORY) {
                    flags |= Wire.RETAINED;
                } else if (queue.kind() == QueueDefinition.Kind.LAST_VALUES) {
                    // Retained messages have no binding, and no replay reads them.
                    flags |= queue.binding == null ? 0 : Wire.LAST_VALUE;
                    replaceLastValue(queue, admission.keyIn(queue), reference);
                }
            }
            return OffsetAndFlags.of(reference.offset(), flags);
        }

        private void replaceLastValue(DurableQueue queue, String key, @Nullable MessageReference next) {
            MessageReference older = lastValues.get(queue, key);
            if (older != null) {
                messages.release(queue, older);
            }
            if (older != null || next != null) {
                lastValues.set(queue, key, next);
            }
        }

        /** Tells the consumers' side of what has been committed. */
        private void announce() {
            if (hasConsumers) {
                long firstOffset = OffsetAndFlags.offset(offsets[stored.items[0] - first]);
                cache.add(firstOffset, batch.events(), stored.toArray(), batch.memory());
            }
            for (Appended each : appended) {
                if (each.queue.subqueues != null) {
                    each.queue.subqueues.onAppended(each.reference, each.selectors);
                }
                if (each.queue.dispatcher != null) {
                    each.queue.dispatcher.onAppended(each.reference, each.previousEnd);
                }
            }
            if (usesJournal) {
                fanOut.onCommitted(matched.publisher());
            }
        }

        private void refuse(int event, SluiceException cause) {
            offsets[event - first] = OffsetAndFlags.WITHHELD;
            refusals[event - first] = cause;
            if (cause.equals(IdempotencyKeys.DUPLICATE)) {
                meters.dropped.add("repeat", 1);
                // The first copy may be in this very commit, and so the duplicate must fail if that does.
                written.set(event - first);
            } else {
                meters.refused.add(cause);
            }
            if (producer != null) {
                producer.noteRefusal(batch.sequence(event));
            }
        }
    }

    private static SluiceException refusedBefore() {
        return new SluiceException(
                Code.OTHER,
                true,
                "the event was refused, and the reason was lost with the connection; publish it anew");
    }
}
