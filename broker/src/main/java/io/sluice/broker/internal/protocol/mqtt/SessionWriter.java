package io.sluice.broker.internal.protocol.mqtt;

import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.protocol.ResponseSlot;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.broker.internal.store.SessionStateStore;
import java.util.function.Supplier;

/** Writes a session's state for the connection that holds it. For a session that is not stored, it writes nothing. */
final class SessionWriter {
    private final ProtocolConnection connection;
    private final ClientSession client;
    private final Session session;

    SessionWriter(ProtocolConnection connection, ClientSession client, Session session) {
        this.connection = connection;
        this.client = client;
        this.session = session;
    }

    /** Sends a packet once the change is on disk, so that the client is never told more than the store knows. */
    void writeThenSend(Supplier<SessionStateStore.Change> change, Object packet) {
        if (session.isStored()) {
            ResponseSlot slot = connection.reserveFor(packet);
            client.setState(change.get(), failure -> slot.set(failure == null ? packet : connection.ending(failure)));
        } else {
            connection.send(packet);
        }
    }

    /** Writes the change without waiting. */
    void write(Supplier<SessionStateStore.Change> change) {
        if (session.isStored()) {
            client.setState(change.get(), null);
        }
    }
}
