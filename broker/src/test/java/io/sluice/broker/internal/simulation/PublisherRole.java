package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/** Publishes as MQTT, STOMP and HTTP do: single events with properties or session state, and atomic batches. It never resends. */
final class PublisherRole implements Role {
    private static final int MAX_UNANSWERED = 30;

    private final World world;
    private final Set<SentEvent> unanswered = new LinkedHashSet<>();
    private long sequence;

    PublisherRole(World world) {
        this.world = world;
    }

    @Override
    public void act(SimulatedConnection connection) {
        if (unanswered.size() >= MAX_UNANSWERED) {
            return;
        }
        if (world.dice().oneIn(5)) {
            publishAtomically(connection);
            return;
        }
        SentEvent event = newEvent(connection, !world.dice().oneIn(4));
        event.stateKey = world.dice().oneIn(6) ? connection + "/sent/" + sequence : null;
        world.trace().log("%s publishes %s: %s", connection, event, event.content.properties());
        connection.session.publish(
                connection.session.check(event.content.toMessage()),
                event.stateKey == null ? null : SessionStates.change(event.stateKey, 1),
                refusal -> onAnswer(event, refusal));
    }

    @Override
    public void onDisconnected(SimulatedConnection connection, Client.Ending ending) {
        unanswered.clear();
    }

    @Override
    public void checkAtRest() {
        require(unanswered.isEmpty(), "%s is never answered", unanswered);
    }

    private void publishAtomically(SimulatedConnection connection) {
        List<SentEvent> batch = new ArrayList<>();
        for (int i = world.dice().between(2, 6); i > 0; i--) {
            batch.add(newEvent(connection, false));
        }
        batch.forEach(event -> event.batch = batch);
        world.trace().log("%s publishes atomically %s", connection, batch);
        EventBatch events = new EventBatch();
        batch.forEach(event -> event.content.toMessage().addTo(events));
        CompletionCallback outcome = refusal -> batch.forEach(event -> onAnswer(event, refusal));
        if (world.dice().oneIn(3)) {
            // Batches that are sent at about the same time share a key, whoever sends them.
            UUID key = new UUID(1, world.model().published().size() / 40);
            batch.forEach(event -> event.idempotencyKey = key);
            connection.session.publishOnce(events, key, outcome);
        } else {
            connection.session.publishAtomically(events, outcome);
        }
    }

    private SentEvent newEvent(SimulatedConnection connection, boolean hasProperties) {
        SentEvent event = world.model().newEvent(id -> Content.any(world, id, hasProperties), connection, ++sequence);
        unanswered.add(event);
        return event;
    }

    /** An answer is checked even if its connection has closed, since it could as well have been read. */
    private void onAnswer(SentEvent event, SluiceException refusal) {
        unanswered.remove(event);
        world.model().answers.onAnswer(event, refusal);
    }
}
