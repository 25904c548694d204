package io.sluice.broker.internal.rule;

import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.delivery.SharedBytes;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.queue.RuleInput;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.value.Texts;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.internal.run.Output;
import io.sluice.rules.internal.run.Sources;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.syntax.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Gathers the rows and the dead letters of one step of a rule, and says when the step has done enough. */
final class StepOutput implements Output {
    // A step is short, because publishers wait for their commit meanwhile.
    private static final long MAX_NANOS = TimeUnit.MILLISECONDS.toNanos(4);
    private static final int MAX_BYTES = 2 << 20;
    private static final int MAX_CHECKS = 1 << 15;
    static final int MAX_EVENTS = 4096;

    private static final int MAX_SHOWN_TOPIC = 1000;
    private static final byte[] NO_BODY = {};

    /** An event to publish. */
    record Outgoing(InboundMessage message, boolean isDeadLetter) {}

    /**
     * How a step deals with an earlier refusal.
     *
     * @param maxEvents to publish
     * @param diversion why all rows are to become dead letters, or null
     * @param dropsBodies whether dead letters go without their bodies
     */
    record Manner(int maxEvents, @Nullable String diversion, boolean dropsBodies) {
        static final Manner USUAL = new Manner(MAX_EVENTS, null, false);

        static Manner publishing(int maxEvents) {
            return new Manner(Math.min(MAX_EVENTS, maxEvents), null, false);
        }

        static Manner diverting(int maxEvents, String reason) {
            return new Manner(maxEvents, reason, false);
        }

        Manner withAtMost(int events) {
            return new Manner(events, diversion, dropsBodies);
        }

        Manner withoutBodies() {
            return new Manner(maxEvents, diversion, true);
        }
    }

    private final RuleInput input;
    private final Statement statement;
    private final State state;
    private final int maxEventBytes;
    private final Clock clock;
    private List<Outgoing> events = new ArrayList<>();
    private User owner = User.NOBODY;
    private Manner manner = Manner.USUAL;
    private long endsAt;
    private long bytes;
    private int checks;
    private String lastFailure = "";

    StepOutput(RuleInput input, Statement statement, State state, int maxEventBytes, Clock clock) {
        this.input = input;
        this.statement = statement;
        this.state = state;
        this.maxEventBytes = maxEventBytes;
        this.clock = clock;
    }

    static String defaultTopic(String rule) {
        return "rules/" + rule;
    }

    void begin(User user, Manner ofStep) {
        owner = user;
        manner = ofStep;
        endsAt = clock.nanoTime() + MAX_NANOS;
        bytes = 0;
        checks = 0;
        lastFailure = "";
    }

    /** Ends the step. */
    List<Outgoing> take() {
        List<Outgoing> taken = events;
        events = new ArrayList<>(0);
        return taken;
    }

    /** Why the step last made a dead letter, or empty. */
    String lastFailure() {
        return lastFailure;
    }

    @Override
    public boolean isFull() {
        // The first two checks pass, so that every step gets something done.
        return events.size() >= manner.maxEvents()
                || bytes + state.changedBytes() >= MAX_BYTES
                || (++checks > 2 && (checks > MAX_CHECKS || clock.nanoTime() - endsAt >= 0));
    }

    @Override
    public void onRow(Output.Row row) {
        String topic = statement.into() == null ? defaultTopic(name()) : row.topic();
        InboundMessage message = messageOf(requireNonNullElse(topic, ""), row.body(), row.isRow(), row.sources());
        SluiceException fault = message.fault(maxEventBytes, owner);
        String problem = topic == null
                ? "INTO gave no text: a field is missing, or || met a number, which CONCAT takes"
                : fault != null ? fault.getMessage() : manner.diversion();
        if (problem == null) {
            add(message, false);
        } else {
            // The run has counted it as a row.
            state.totals.rows--;
            state.totals.failed++;
            String shown = Texts.abbreviate(requireNonNullElse(topic, ""), MAX_SHOWN_TOPIC);
            reject(
                    stored(messageOf(shown, row.body(), row.isRow(), row.sources())),
                    0,
                    "its row was not published: " + problem);
        }
    }

    @Override
    public void onFailure(RejectedEventException cause, Sources sources) {
        reject(stored(messageOf("", NO_BODY, false, sources)), 0, "its row was not made: " + cause.getMessage());
    }

    void reject(StoredMessage event, long offset, String reason) {
        lastFailure = reason;
        InboundMessage letter = input.deadLetterOf(event, offset, reason);
        if (letter != null) {
            add(manner.dropsBodies() ? letter.withoutBody() : letter, true);
        }
    }

    private void add(InboundMessage message, boolean isDeadLetter) {
        events.add(new Outgoing(message, isDeadLetter));
        bytes += message.size();
    }

    private InboundMessage messageOf(String topic, byte[] body, boolean isRow, Sources sources) {
        return Lineage.add(new InboundMessage(topic, body, isRow), name(), sources);
    }

    private String name() {
        return input.definition().givenName();
    }

    private static StoredMessage stored(InboundMessage message) {
        EventBatch events = new EventBatch();
        message.addTo(events);
        return new StoredMessage(events, 0, new SharedBytes(events));
    }
}
