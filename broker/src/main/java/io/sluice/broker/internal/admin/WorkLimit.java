package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.util.Meter;
import java.util.concurrent.TimeUnit;

/** Bounds the time and the memory that a request spends on each filter. Beyond them it throws {@link OverLimitException}. */
final class WorkLimit extends Meter {
    private static final long MAX_SECONDS = 2;
    private static final long MAX_BYTES = 16 << 20;

    /** Few, because a diagnosis does uncounted work between its steps. */
    private static final long STEPS_PER_CHECK = 8;

    private final Clock clock;
    private long deadline;

    WorkLimit(Clock clock) {
        this.clock = clock;
        this.grantedBytes = MAX_BYTES;
    }

    /** What a user is told of the exception. */
    static String reason(OverLimitException passed) {
        return "trying this filter takes more than the limit of "
                + (passed.isMemory() ? MAX_BYTES + " bytes" : MAX_SECONDS + " s");
    }

    /** Starts on a filter, with the whole of both limits. The filter before it must no longer be in use. */
    Expr parse(String filter) {
        deadline = clock.nanoTime() + TimeUnit.SECONDS.toNanos(MAX_SECONDS);
        stepsUntilCheck = STEPS_PER_CHECK;
        keptBytes = 0;
        temporaryBytes = 0;
        return Parser.parse(filter, this);
    }

    @Override
    public boolean isLimited() {
        return true;
    }

    @Override
    public long memoryLimit() {
        return MAX_BYTES;
    }

    @Override
    protected void checkSteps() {
        if (clock.nanoTime() - deadline >= 0) {
            throw OverLimitException.ofSteps(STEPS_PER_CHECK);
        }
        stepsUntilCheck = STEPS_PER_CHECK;
    }

    @Override
    protected void grant(long totalBytes) {
        throw OverLimitException.ofMemory(MAX_BYTES);
    }
}
