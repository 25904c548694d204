package io.sluice.broker.internal.simulation;

import io.sluice.broker.internal.delivery.Outbox;

/** One thing that a {@link Client} does on its connection, with the checks on what it hears back. */
interface Role {
    default void onConnected(SimulatedConnection connection) {}

    /** Does one thing, chosen at random. */
    void act(SimulatedConnection connection);

    /** The connection's session has just been closed, unless the broker has died. */
    default void onDisconnected(SimulatedConnection connection, Client.Ending ending) {}

    default void onGap(Outbox.HistoryGap gap) {}

    /** All that the broker has sent so far has been read. */
    default void onDrained() {}

    /** Asks for more time with every event that it holds. Only while connected. */
    default void askForMoreTime() {}

    /** The faults have ended, and the broker has nothing left to do. Only while connected. */
    default void checkAtRest() {}
}
