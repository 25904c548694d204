package io.sluice.cluster.internal;

import io.sluice.broker.internal.runtime.Log;
import java.util.concurrent.TimeUnit;

/** Logs why a node waits: once for each reason, and only if that lasts. Only the node's thread uses it. */
final class Notices {
    private static final long LASTING_NANOS = TimeUnit.SECONDS.toNanos(2);

    private String reason = "";
    private long since;
    private boolean isLogged;

    void report(String next) {
        if (!next.equals(reason)) {
            reason = next;
            since = System.nanoTime();
            isLogged = false;
        } else if (!isLogged && System.nanoTime() - since >= LASTING_NANOS) {
            isLogged = true;
            Log.warn(reason);
        }
    }
}
