package io.sluice.broker.internal.backup;

import java.io.IOException;

/** Gives one checkpoint of a broker. The broker's refusals, and lost connections, are {@code SluiceException}s. */
interface BackupSource {
    /** Has the checkpoint taken. */
    Manifest open() throws IOException;

    /** The next piece of a file, which is empty only at its end. */
    byte[] read(String name, long offset);

    /** Lets go of the checkpoint, if there is one. */
    void release(boolean isFinished);
}
