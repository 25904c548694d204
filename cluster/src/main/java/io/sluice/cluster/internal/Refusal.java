package io.sluice.cluster.internal;

import java.io.IOException;

/** This node must not take part as it is. Unlike after other failures, trying again does not help. */
final class Refusal extends IOException {
    private static final long serialVersionUID = 1;

    Refusal(String cause) {
        super(cause);
    }
}
