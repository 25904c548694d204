package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.client.SluiceException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/** Publishes as the native client does: with sequence numbers, sending again whatever was not answered when it reconnects. */
final class ProducerRole implements Role {
    private static final int MAX_UNANSWERED = 40;

    private final World world;
    private final UUID id;
    private final Set<SentEvent> unanswered = new LinkedHashSet<>();
    private long sequence;
    private long leftAtMillis;

    ProducerRole(World world, int number) {
        this.world = world;
        this.id = new UUID(0, number);
    }

    @Override
    public void onConnected(SimulatedConnection connection) {
        connection.session.identifyProducer(id);
        long awayMillis = world.clock().elapsedMillis() - leftAtMillis;
        if (sequence > 0 && awayMillis >= world.scenario().policy.repeatWindow().toMillis()) {
            // The broker no longer promises to know these for duplicates.
            world.trace().reach(Coverage.REPEAT_WINDOW_PASSED);
            unanswered.clear();
        }
        for (SentEvent event : unanswered) {
            world.trace().reachIf(event.stored != null, Coverage.STORED_EVENT_RESENT);
            event.isResent = true;
            send(connection, List.of(event));
        }
    }

    @Override
    public void act(SimulatedConnection connection) {
        if (unanswered.size() < MAX_UNANSWERED) {
            List<SentEvent> frame = new ArrayList<>();
            for (int i = world.dice().oneOf(1, 1, 2, 5); i > 0; i--) {
                frame.add(world.model().newEvent(number -> Content.any(world, number, false), id, ++sequence));
            }
            unanswered.addAll(frame);
            send(connection, frame);
        }
    }

    @Override
    public void onDisconnected(SimulatedConnection connection, Client.Ending ending) {
        leftAtMillis = world.clock().elapsedMillis();
    }

    @Override
    public void checkAtRest() {
        require(unanswered.isEmpty(), "%s is never answered", unanswered);
    }

    private void send(SimulatedConnection connection, List<SentEvent> frame) {
        world.trace().log("%s publishes %s", connection, frame);
        connection.session.publishFrame(
                new byte[Long.BYTES],
                (batch, base) -> frame.forEach(event -> {
                    event.content.toMessage().addTo(batch.events());
                    batch.numberLast(event.sequence);
                }),
                refusals -> {
                    if (!connection.session.isClosed()) {
                        frame.forEach(event -> onAnswer(event, refusals));
                    }
                });
    }

    private void onAnswer(SentEvent event, List<PublishBatch.Refusal> refusals) {
        unanswered.remove(event);
        SluiceException refusal = refusals.stream()
                .filter(each -> each.sequence() == event.sequence)
                .map(PublishBatch.Refusal::cause)
                .findFirst()
                .orElse(null);
        world.model().answers.onAnswer(event, refusal);
    }
}
