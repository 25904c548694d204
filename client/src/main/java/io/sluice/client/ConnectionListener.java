package io.sluice.client;

import java.lang.System.Logger.Level;

/** Hears what happens to a client's connection, on the handlers' thread and in order with the messages. By default it logs. */
public interface ConnectionListener {
    /** The connection has ended. Events published from now until {@link #onReconnected} may be missed. */
    default void onDisconnected(SluiceException cause) {
        log().log(Level.WARNING, "Disconnected from the broker: {0}", cause.getMessage());
    }

    /** The client is connected again, and the broker has answered for every subscription. */
    default void onReconnected() {
        log().log(Level.INFO, "Reconnected to the broker and subscribed again");
    }

    /** A handler threw, or after a reconnect the broker refused a subscription. The client goes on. */
    default void onError(Throwable error) {
        log().log(Level.ERROR, "A subscription or its handler failed", error);
    }

    private static System.Logger log() {
        return System.getLogger(SluiceClient.class.getName());
    }
}
