package io.sluice.broker.internal.simulation;

import io.sluice.client.internal.Storage;

/** What clients have done under one queue's name, which bounds what the broker may do to that queue. */
final class QueueActivity {
    /** The consumers' connections that were lost, and those of them that the broker has finished with. */
    int losses;

    int lossesHandled;

    /** The last run of the broker in which a client asked to delete the queue, or 0. */
    int deletionAskedInRun;

    // In this run of the broker: the requests that may still take effect.
    int purges;
    int redrives;

    /** Where in the history the queue was last asked to start, or null. */
    Storage.Replay start;
}
