package io.sluice.amqp.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.protocol.ClientMemory;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.MalformedFrameException;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.qpid.protonj2.engine.Endpoint;
import org.apache.qpid.protonj2.engine.Link;
import org.apache.qpid.protonj2.engine.Sender;
import org.apache.qpid.protonj2.engine.Session;
import org.apache.qpid.protonj2.types.transactions.Coordinator;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;

/** One connection's sessions and links: it answers their opening and closing, and counts their memory. */
final class Links {
    /** The engine's objects for each, and the broker's. */
    private static final int SESSION_BYTES = 2048;

    private static final int LINK_BYTES = 1536;

    private final AmqpConnection connection;
    private final ClientMemory memory;
    private final Function<Sender, ClientLink> sourceLinks;

    /** Those that have not been told to detach. */
    private final Map<Endpoint<?>, ClientLink> active = new LinkedHashMap<>();

    /** What each takes until the client has let go of it too. */
    private final Map<Session, Map<Endpoint<?>, Long>> charged = new HashMap<>();

    Links(AmqpConnection connection, ClientMemory memory, Function<Sender, ClientLink> sourceLinks) {
        this.connection = connection;
        this.memory = memory;
        this.sourceLinks = sourceLinks;
    }

    /** If there is no memory for it, the connection ends. */
    void begin(Session session) {
        memory.reserve(SESSION_BYTES);
        charged.put(session, new HashMap<>());
        session.closeHandler(connection.later(this::end));
        session.localCloseHandler(connection.later(Links::checkNotEndedByEngine));
        session.senderOpenHandler(connection.later(sender -> attach(session, sender, sourceLinks.apply(sender))));
        session.receiverOpenHandler(connection.later(receiver -> {
            // The engine reports a coordinator's link here too.
            if (!(receiver.getRemoteTarget() instanceof Coordinator)) {
                attach(session, receiver, new InboundLink(connection, receiver));
            }
        }));
        session.transactionManagerOpenHandler(connection.later(
                coordinator -> attach(session, coordinator, connection.transactions.linkOf(coordinator))));
        session.open();
    }

    boolean isActive(Endpoint<?> link) {
        return active.containsKey(link);
    }

    /** Ends a link from the broker's side, whether its attach has been answered or not. */
    void refuse(Endpoint<?> link, SluiceException reason) {
        ClientLink served = active.remove(link);
        if (served != null) {
            served.detach(false, unused -> {});
            Errors.refuse(link, reason);
        }
    }

    void detachAll() {
        detachAll(List.copyOf(active.keySet()));
    }

    /** The engine ends a session by itself when the client breaks a rule, and its links could then not even be answered. */
    static void checkNotEndedByEngine(Endpoint<?> endpoint) {
        ErrorCondition fault = endpoint.getCondition();
        if (fault != null) {
            throw new MalformedFrameException("that breaks AMQP's rules: " + fault.getDescription());
        }
    }

    private void attach(Session session, Endpoint<?> endpoint, ClientLink link) {
        long bytes = LINK_BYTES + (long) Character.BYTES * connection.frameBytes();
        memory.reserve(bytes);
        requireNonNull(charged.get(session)).put(endpoint, bytes);
        active.put(endpoint, link);
        endpoint.closeHandler(connection.later(unused -> onDetach(session, endpoint, true)));
        if (endpoint instanceof Link<?> detachable) {
            detachable.detachHandler(connection.later(unused -> onDetach(session, endpoint, false)));
        }
        connection.refusingOnFailure(endpoint, link::attach);
    }

    /** The answer waits until the link's messages are back in their queue, where the client's next consumer expects them. */
    private void onDetach(Session session, Endpoint<?> endpoint, boolean isClosing) {
        memory.add(-requireNonNullElse(requireNonNull(charged.get(session)).remove(endpoint), 0L));
        ClientLink served = active.remove(endpoint);
        if (served != null) {
            connection.afterOutcome(outcome -> served.detach(isClosing, outcome), refusal -> {
                endpoint.setCondition(refusal == null ? null : Errors.conditionOf(refusal));
                if (isClosing) {
                    endpoint.close();
                } else {
                    ((Link<?>) endpoint).detach();
                }
            });
        }
    }

    private void end(Session session) {
        Map<Endpoint<?>, Long> links = requireNonNull(charged.remove(session));
        memory.add(-SESSION_BYTES
                - links.values().stream().mapToLong(Long::longValue).sum());
        detachAll(links.keySet());
        connection.afterOutcome(
                outcome -> connection.afterAnswers(() -> outcome.accept(null)), unused -> session.close());
    }

    private void detachAll(Collection<Endpoint<?>> links) {
        for (Endpoint<?> endpoint : links) {
            ClientLink served = active.remove(endpoint);
            if (served != null) {
                served.detach(false, unused -> {});
            }
        }
    }
}
