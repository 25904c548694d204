package io.sluice.broker.internal.durable;

import io.sluice.broker.internal.delivery.EventCodec;
import io.sluice.broker.internal.store.Entry;
import io.sluice.client.internal.Wire;
import io.sluice.core.Event;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** The events that a group has given up on. Each leaves the group only after its copy on the dead-letter topic is stored. */
final class DeadLetters {
    private static final int BYTES_PER_PUBLICATION = 1 << 20;
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Keeper keeper;
    private final String group;
    private final Consumer<Entry> whenStored;
    private final ArrayDeque<Entry> waiting = new ArrayDeque<>(0);
    private boolean isSending;
    private long nextTry = System.nanoTime();

    DeadLetters(Keeper keeper, String group, Consumer<Entry> whenStored) {
        this.keeper = keeper;
        this.group = group;
        this.whenStored = whenStored;
    }

    void add(Entry entry) {
        waiting.add(entry);
    }

    boolean isEmpty() {
        return waiting.isEmpty() && !isSending;
    }

    void sendSome(long now) {
        if (isSending || waiting.isEmpty() || now - nextTry < 0) {
            return;
        }
        Publication letters = new Publication(new EventBatch(), null);
        letters.isDeadLetters = true;
        letters.needsKeeper = true;
        List<Entry> sent = new ArrayList<>();
        while (!waiting.isEmpty() && letters.events.usedBytes() < BYTES_PER_PUBLICATION) {
            Entry entry = waiting.remove();
            EventBatch read = new EventBatch();
            Event event = EventCodec.toEvent(read, keeper.ledger.read(entry, read));
            if (Histories.namesDeadLetters(event.topic()) && event.headers().containsKey("sluice-topic")) {
                // It is in the history of dead letters already, and would go round for ever.
                whenStored.accept(entry);
            } else {
                letters.events.add(letter(event, entry));
                letters.numberLast(sent.size());
                sent.add(entry);
            }
        }
        isSending = true;
        keeper.upstream.publish(letters, () -> keeper.post(unused -> onRouted(letters, sent)));
    }

    private Event letter(Event event, Entry entry) {
        Event letter = event.withTopic(Histories.DEAD_LETTER_TOPIC + "/" + group);
        return event.headers().size() + 2 > Wire.MAX_HEADERS
                ? letter
                : letter.withHeader("sluice-topic", event.topic())
                        .withHeader("sluice-offset", Long.toString(entry.offset()));
    }

    private void onRouted(Publication letters, List<Entry> sent) {
        isSending = false;
        BitSet refused = new BitSet();
        letters.refusals.forEach(refusal -> refused.set((int) refusal.sequence()));
        for (int i = 0; i < sent.size(); i++) {
            if (refused.get(i)) {
                waiting.add(sent.get(i));
                nextTry = System.nanoTime() + RETRY_NANOS;
            } else {
                keeper.meters.dropped.add("dead_letter", 1);
                whenStored.accept(sent.get(i));
            }
        }
    }
}
