package io.sluice.mpi;

import java.io.IOException;

/** The ranks could not be started, one of them was lost, or a stage threw there. In the last case the cause holds its stack trace as text. */
public final class RankException extends IOException {
    private static final long serialVersionUID = 1L;

    public RankException(String message) {
        super(message);
    }
}
