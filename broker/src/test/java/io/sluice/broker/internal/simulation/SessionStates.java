package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The model of session state. Each key has one writer, whose values are numbers that rise. */
final class SessionStates {
    static final String NAMESPACE = "simulation";

    private final Scenario scenario;
    private final SimulatedStore store;
    private final Trace trace;

    /** For this run of the broker: the last value that each key was given. */
    private final Map<String, Long> given = new TreeMap<>();

    /** For this run of the broker: the writes that set each key, by value. */
    private final Map<String, TreeMap<Long, Integer>> written = new HashMap<>();

    private final Set<String> refused = new HashSet<>();

    SessionStates(Scenario scenario, SimulatedStore store, Trace trace) {
        this.scenario = scenario;
        this.store = store;
        this.trace = trace;
    }

    static SessionStateStore.Change change(String key, long value) {
        return new SessionStateStore.Change(
                NAMESPACE, key, new RecordWriter().number(value).toArray());
    }

    List<String> storedKeys() {
        return store.entries().subMap(new byte[] {'S'}, new byte[] {'T'}).keySet().stream()
                .map(DiskFormat::stateKey)
                .toList();
    }

    /** Makes a change that must reach the disk, whether or not its first write fails. */
    SessionStateStore.Change set(String key, long value) {
        given.put(key, value);
        return change(key, value);
    }

    /** The failure is null if the client is told that the value is on disk. */
    void onSetAnswered(String key, long value, SluiceException failure) {
        trace.reachIf(failure != null, Coverage.STATE_WAITED_FOR_STORE);
        require(failure != null || isSafe(key, value), "the state %s is confirmed before it is on disk", key);
    }

    void onPublishAnswered(String key, boolean isAcknowledged) {
        if (isAcknowledged) {
            require(isSafe(key, 1), "a publish is acknowledged before its state %s is on disk", key);
        } else {
            require(!written.containsKey(key), "a publish is refused, and its state %s is stored", key);
            refused.add(key);
        }
    }

    void onWrite(Set<String> keys) {
        for (String key : keys) {
            long value = valueOf(key);
            TreeMap<Long, Integer> values = written.computeIfAbsent(key, unused -> new TreeMap<>());
            require(values.higherKey(value) == null, "the state %s goes back to %s", key, value);
            require(!refused.contains(key), "the state %s of a refused publish is stored", key);
            values.putIfAbsent(value, store.writes());
        }
    }

    void onStarted() {
        given.clear();
        written.clear();
    }

    void checkLoaded(QueueService queues) {
        List<String> loaded = new ArrayList<>();
        queues.loadSessionState(NAMESPACE, (key, value) -> {
            require(value.number() == valueOf(key), "the state %s is loaded with another value", key);
            loaded.add(key);
        });
        require(loaded.equals(storedKeys()), "the session state that is loaded is not what was stored");
    }

    void checkAtRest() {
        given.forEach(
                (key, value) -> require(valueOf(key) == value, "the state %s never gets the value %s", key, value));
    }

    private boolean isSafe(String key, long value) {
        Map.Entry<Long, Integer> first =
                written.containsKey(key) ? written.get(key).ceilingEntry(value) : null;
        return first != null && (first.getValue() <= store.syncedWrites() || !scenario.syncsBeforeAcknowledging());
    }

    private long valueOf(String key) {
        byte[] value = store.entries().get(DiskFormat.stateKey(key));
        return value == null ? 0 : new RecordReader(value).number();
    }
}
