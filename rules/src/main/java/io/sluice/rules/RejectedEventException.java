package io.sluice.rules;

/** An event that a rule could not take, or a row that it could not make. The rule goes on. The message names the cause. */
public final class RejectedEventException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Why it was rejected. */
    public enum Reason {
        /** Its time is before the watermark. */
        LATE,
        /** TIME BY gave no instant. */
        NO_TIME,
        /** It would add to state that is at its limit. */
        STATE_FULL,
        /** It is too large, or takes too much work. */
        TOO_COSTLY
    }

    private final Reason reason;

    public RejectedEventException(Reason reason, String message) {
        // Without a stack trace, so that a flood of late events stays cheap.
        super(message, null, false, false);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
