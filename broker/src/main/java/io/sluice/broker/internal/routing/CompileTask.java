package io.sluice.broker.internal.routing;

import static java.util.Objects.requireNonNull;

import io.sluice.client.SluiceException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One topic pattern and filter for the {@link FilterCompiler}, and later what became of them. */
public final class CompileTask {
    /** What becomes of the filter's warnings. */
    public enum Warnings {
        NOT_SOUGHT,
        LOGGED,
        RETURNED
    }

    final String topicPattern;
    final String filter;

    /** A condition that a protocol adds to the filter, or null. */
    final @Nullable String addedTest;

    final boolean wantsTree;
    final boolean wantsFingerprint;

    /** The filter with any added test, once it has been compiled. */
    String wholeFilter;

    boolean isForOwner;
    Warnings warningsUse = Warnings.NOT_SOUGHT;
    List<String> warnings = List.of();

    @Nullable
    PreparedFilter prepared;

    @Nullable
    SluiceException rejection;

    /** {@link PreparedFilter} explains the two parts that are made only on request. */
    public CompileTask(String topicPattern, String filter, boolean wantsTree, boolean wantsFingerprint) {
        this(topicPattern, filter, null, wantsTree, wantsFingerprint);
    }

    public CompileTask(
            String topicPattern,
            String filter,
            @Nullable String addedTest,
            boolean wantsTree,
            boolean wantsFingerprint) {
        this.addedTest = addedTest;
        this.topicPattern = topicPattern;
        this.filter = filter;
        this.wholeFilter = filter;
        this.wantsTree = wantsTree;
        this.wantsFingerprint = wantsFingerprint;
    }

    /** Before it is compiled. Returns this task. */
    public CompileTask withWarnings(Warnings use) {
        warningsUse = use;
        return this;
    }

    /** For a caller that will check who owns the pattern, if that is a temporary topic. Returns this task. */
    public CompileTask forOwner() {
        isForOwner = true;
        return this;
    }

    /** Once it has been compiled, if they were sought. */
    public List<String> warnings() {
        return warnings;
    }

    /** Once it has been compiled. Throws {@link SluiceException} if it was rejected. */
    public PreparedFilter result() {
        if (rejection != null) {
            throw rejection;
        }
        return requireNonNull(prepared);
    }

    /** Once it has been compiled: the text of the filter with any added test, as it is listed and stored. */
    public String wholeFilter() {
        return wholeFilter;
    }

    /** What the compiler has reserved for the result, which the caller must give back. */
    public long reservedBytes() {
        return prepared == null ? 0 : prepared.bytes() + prepared.treeBytes();
    }
}
