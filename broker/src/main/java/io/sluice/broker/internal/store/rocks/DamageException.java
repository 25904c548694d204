package io.sluice.broker.internal.store.rocks;

import java.io.IOException;

/** The data folder has lost or changed something that was stored. Trying again does not help. */
final class DamageException extends IOException {
    private static final long serialVersionUID = 1;

    DamageException(String what) {
        super("it is damaged: " + what + "; restore it from a backup");
    }
}
