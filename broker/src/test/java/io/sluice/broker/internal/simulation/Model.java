package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.QueueSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * What the clients have sent and the store has kept, and the checks that need both. Clients report to it, and it sees
 * every write. It never looks inside the broker.
 */
final class Model {
    /** How stale the broker's idea of the disk's free space may be. */
    private static final long DISK_MEASURE_MILLIS = 200;

    final StoreMirror mirror;
    final SessionStates states;
    final SetModel sets;
    final IdempotencyChecks keys;
    final AnswerChecks answers;

    /** In the order in which their publishers heard of it. */
    final List<SentEvent> acknowledged = new ArrayList<>();

    private final Scenario scenario;
    private final SimulatedStore store;
    private final SimulatedClock clock;
    private final Trace trace;
    private final CommitChecks commits;
    private final ManagedQueueChecks managed;
    private final List<SentEvent> published = new ArrayList<>();
    private final Map<String, Integer> generations = new HashMap<>();
    private final Map<String, QueueActivity> activity = new HashMap<>();

    /** The epoch of each run of the broker that has started. */
    private final List<Long> epochs = new ArrayList<>();

    /** How many failed deliveries the store has been told of. */
    int failuresStored;

    /** The elapsed time at which an event was last stored. */
    long lastStoredAtMillis = -1;

    private boolean mayHaveLostMarks;
    private long cycleStartedAtMillis;
    private long lowOnDiskSinceMillis = Long.MAX_VALUE;
    private int lastDefinitionWrite;

    Model(Scenario scenario, SimulatedStore store, SimulatedClock clock, Trace trace) {
        this.scenario = scenario;
        this.store = store;
        this.clock = clock;
        this.trace = trace;
        this.mirror = new StoreMirror(clock, store, this::identifyStored);
        this.sets = new SetModel(scenario.setNames, store, clock, trace);
        this.states = new SessionStates(scenario, store, trace);
        this.keys = new IdempotencyChecks(this, store, trace);
        this.answers = new AnswerChecks(this, scenario, clock, trace);
        this.commits = new CommitChecks(this, scenario, clock, trace);
        this.managed = new ManagedQueueChecks(this, scenario, store, clock, trace);
        store.observeWrites(this::onWrite);
    }

    /** The number of the present run of the broker, from 1. */
    int run() {
        return epochs.size();
    }

    long epochOf(int run) {
        return epochs.get(run - 1);
    }

    /** Is 0 if no event has been stored. */
    long lastOffset() {
        return mirror.events().isEmpty() ? 0 : mirror.events().lastKey();
    }

    List<SentEvent> published() {
        return published;
    }

    QueueActivity activityOf(String queueName) {
        return activity.computeIfAbsent(queueName, unused -> new QueueActivity());
    }

    /** The name that the managed queue has now. */
    String presentNameOf(String base) {
        return base + "." + generations.getOrDefault(base, 1);
    }

    void retire(String base) {
        generations.put(base, generations.getOrDefault(base, 1) + 1);
    }

    /** Makes an event that a client is about to send. */
    SentEvent newEvent(Function<Integer, Content> contentWithId, Object stream, long sequence) {
        SentEvent event = new SentEvent(
                contentWithId.apply(published.size()),
                stream,
                sequence,
                clock.moment(),
                run(),
                clock.currentTimeMillis());
        published.add(event);
        return event;
    }

    /** Whether a client may be told of that write, or sent its events. */
    boolean isSafe(int write) {
        return write <= store.syncedWrites() || !scenario.syncsBeforeAcknowledging();
    }

    /** Checks what holds for every delivery, and returns its event. */
    SentEvent onDelivery(Delivery delivery) {
        Map<String, String> headers = new TreeMap<>();
        Events.forEachHeader(delivery.events(), delivery.event(), headers::put);
        // The model cannot tell which failure was a dead letter's last.
        boolean saysWhy = headers.remove("sluice-reason") != null && headers.remove("sluice-tries") != null;
        String matches = headers.remove("sluice-matches");
        String topic = delivery.events().topic(delivery.event());
        StoredEvent stored = mirror.events().get(delivery.offset());
        SentEvent event =
                stored != null ? stored.event : published.get(Integer.parseInt(headers.get(Content.ID_HEADER)));
        Map<String, String> died = event.content.isDeadLetter() ? event.origin.matches : null;
        require(
                died == null
                        ? matches == null
                        : matches != null
                                && died.keySet()
                                        .equals(Set.of(matches.substring(2, matches.length() - 2)
                                                .split("\",\""))),
                "%s names the matches %s, and had %s",
                event,
                matches,
                died);
        Content sent = event.content;
        require(saysWhy == sent.isDeadLetter(), "%s does not say why it died, or did not die", event);
        require(
                sent.topic().equals(topic)
                        && sent.body().equals(new String(delivery.events().body(delivery.event()), UTF_8))
                        && sent.headers().equals(headers)
                        && sent.properties().equals(delivery.properties()),
                "%s arrives changed: %s %s",
                event,
                headers,
                delivery.properties());
        require(event.answer != SentEvent.Answer.REFUSED, "%s was refused, and is delivered", event);
        long offset = event.stored == null ? 0 : event.stored.offset;
        require(delivery.offset() == offset, "%s arrives with the offset %s", event, delivery.offset());
        require(offset == 0 || isSafe(event.stored.write), "%s is delivered before it is synced", event);
        event.deliveredInRun = run();
        return event;
    }

    /** An upper bound: each failure needs a nack, a lost connection, or a whole ack timeout. */
    long possibleFailures(Reference reference) {
        String name = reference.queue.name;
        long timeouts = scenario.mayTimeOut(name)
                ? (clock.elapsedMillis() - reference.addedAtMillis)
                        / scenario.settingsOf(name).ackTimeoutMillis()
                : 0;
        return reference.nacks + (activityOf(name).losses - reference.lossesBefore) + timeouts;
    }

    boolean mayBeOutOfTries(Reference reference) {
        int maxTries = scenario.settingsOf(reference.queue.name).maxTries();
        return maxTries > 0 && possibleFailures(reference) >= maxTries;
    }

    /** Whether a purge, or its queue's own limits, may have taken it. */
    boolean mayBeDropped(Reference reference) {
        QueueSettings settings = scenario.settingsOf(reference.queue.name);
        return settings.dropsOldest() || activityOf(reference.queue.name).purges > 0 || mayBeTooOld(reference);
    }

    boolean mayBeTooOld(Reference reference) {
        long maxAge = scenario.settingsOf(reference.queue.name).expireMillis();
        return maxAge != 0 && reference.stored.timeMillis + maxAge <= clock.highestWallMillis();
    }

    void onStarted(long epoch) {
        epochs.add(epoch);
        for (QueueActivity each : activity.values()) {
            each.lossesHandled = each.losses;
            each.purges = 0;
            each.redrives = 0;
        }
        for (StoredQueue queue : mirror.queues()) {
            for (Reference reference : queue.references.values()) {
                reference.certainFailures = reference.storedFailures;
                reference.receivedInRun = mayHaveLostMarks ? 0 : reference.receivedInRun;
            }
        }
        mayHaveLostMarks = false;
        states.onStarted();
        sets.onStarted();
        answers.onStarted();
    }

    /** A write or an opening of the store has failed. */
    void onStoreFailure() {
        mayHaveLostMarks = true;
        answers.onStoreFailure();
    }

    /** The faults have ended and the broker has had time to recover, so they excuse nothing later. */
    void onRecovered() {
        mayHaveLostMarks = false;
        answers.onRecovered();
    }

    void onLowDisk(boolean isLow) {
        lowOnDiskSinceMillis = isLow ? Math.min(lowOnDiskSinceMillis, clock.elapsedMillis()) : Long.MAX_VALUE;
        if (isLow) {
            answers.onShortage();
        }
    }

    /** Takes the store, and the model with it, back to that write. */
    void rollBackTo(int keptWrites) {
        trace.log("the store goes back from write %s to %s", store.writes(), keptWrites);
        mayHaveLostMarks |= keptWrites < store.writes();
        lastDefinitionWrite = Math.min(lastDefinitionWrite, keptWrites);
        trace.reachIf(
                keptWrites >= store.syncedWrites()
                        && acknowledged.stream()
                                .anyMatch(event -> event.stored != null && event.stored.write > keptWrites),
                Coverage.LOST_UNDER_SYNC_INTERVAL);
        store.rollBackTo(keptWrites);
        mirror.rollBackTo(keptWrites);
        sets.onRolledBack();
        keys.rollBackTo(keptWrites);
    }

    void beforeCycle() {
        cycleStartedAtMillis = clock.elapsedMillis();
    }

    void afterCycle() {
        answers.checkFutures();
        require(lastDefinitionWrite <= store.syncedWrites(), "a queue's definition is not synced with its commit");
        long allowedMillis = scenario.syncsBeforeAcknowledging()
                ? 1000
                : scenario.settings.store().syncInterval().toMillis();
        require(
                store.unsyncedSinceMillis() >= cycleStartedAtMillis - allowedMillis,
                "a write stays unsynced for more than %s ms",
                allowedMillis);
    }

    private void onWrite(MutationBatch batch) {
        StoreMirror.Commit commit = mirror.apply(batch, run());
        trace.log("write %s %s", store.writes(), commit);
        lastDefinitionWrite = commit.redefined.isEmpty() ? lastDefinitionWrite : store.writes();
        require(
                commit.stored.isEmpty() || lowOnDiskSinceMillis > cycleStartedAtMillis - DISK_MEASURE_MILLIS,
                "an event is stored with less than min-free on the disk");
        failuresStored += commit.failed.size();
        lastStoredAtMillis = commit.stored.isEmpty() ? lastStoredAtMillis : clock.elapsedMillis();
        sets.onWrite(batch);
        keys.onWrite(batch, commit);
        commits.check(commit);
        managed.check(commit);
        states.onWrite(commit.stateKeys);
    }

    /** The model first hears of a dead letter, and of a redriven event, when it is stored. */
    private SentEvent identifyStored(DiskFormat.EventName name) {
        SentEvent sent = published.get(Integer.parseInt(name.id()));
        if (name.topic().startsWith(Content.DEAD_LETTER_PREFIX)) {
            String queue = name.topic().substring(Content.DEAD_LETTER_PREFIX.length());
            StoredEvent died = mirror.events().get(name.originOffset());
            require(died != null && died.referenceIn(queue) != null, "%s never had %s", queue, sent);
            return publishedByBroker(died.event.content.asDeadLetter(queue, died.offset), died.referenceIn(queue));
        }
        StoredQueue history = sent.stored == null ? null : mirror.find(StoredQueue.DEAD_LETTERS);
        for (Reference letter : history == null ? List.<Reference>of() : history.references.values()) {
            Reference died = letter.stored.event.origin;
            if (died.content().headers().equals(sent.content.headers())
                    && !store.entries().containsKey(DiskFormat.key('B', history.id, letter.offset()))) {
                return publishedByBroker(died.content().asRedriven(), letter);
            }
        }
        return sent;
    }

    private SentEvent publishedByBroker(Content content, Reference origin) {
        SentEvent event = new SentEvent(content, null, 0, clock.moment(), run(), 0);
        event.origin = origin;
        return event;
    }
}
