package io.sluice.core.internal.eval;

/** Work needed more steps or more memory than it was allowed. It has no stack trace, being an ordinary answer. */
public final class OverLimitException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean isMemory;

    private OverLimitException(String message, boolean isMemory) {
        super(message, null, false, false);
        this.isMemory = isMemory;
    }

    public static OverLimitException ofSteps(long limit) {
        return new OverLimitException("it takes more than the limit of " + limit + " steps", false);
    }

    public static OverLimitException ofMemory(long limitBytes) {
        return new OverLimitException("it needs more memory than the limit of " + limitBytes + " bytes allows", true);
    }

    /** Whether memory ran out, and not steps. */
    public boolean isMemory() {
        return isMemory;
    }
}
