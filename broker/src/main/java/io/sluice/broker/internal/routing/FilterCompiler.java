package io.sluice.broker.internal.routing;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.event.FilterText;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.security.SystemTopics;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.ReplyTo;
import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.explain.Lint;
import io.sluice.core.internal.plan.CompiledFilter;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.syntax.Printer;
import io.sluice.core.internal.value.Texts;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * Compiles filters off the network threads, within the memory that is free for subscriptions. Large filters go to an
 * executor of their own, one at a time, so that they neither delay the others nor add up. For any thread.
 */
public final class FilterCompiler {
    private static final int SMALL_CHARACTERS = 16 << 10;
    private static final long SMALL_BYTES = 1 << 20;

    /** About 2,000 ordinary formulas can be shared, and so count for no filter as unindexed. */
    private static final long SHARED_FORMULA_COST = 20_000;

    private final Executor forSmall;
    private final Executor forLarge;
    private final SubscriptionQuota quota;
    private final SharedFilterParts sharedFields;
    private final SharedFilterParts sharedConstants;
    private final SharedFilterParts sharedFormulas = new SharedFilterParts(SHARED_FORMULA_COST);
    private final int maxFilterBytes;
    private final WarningLog log;

    public FilterCompiler(
            Executor forSmall, Executor forLarge, SubscriptionQuota quota, Limits limits, WarningLog log) {
        this.log = log;
        this.forSmall = forSmall;
        this.forLarge = forLarge;
        this.quota = quota;
        this.sharedFields = new SharedFilterParts(limits.sharedFilterPartBytes());
        this.sharedConstants = new SharedFilterParts(limits.sharedFilterPartBytes());
        this.maxFilterBytes = limits.maxFilterBytes();
    }

    /** Compiles the tasks, and then runs {@code whenDone} on a compiler's thread. */
    public void compile(List<CompileTask> tasks, Runnable whenDone) {
        compileFrom(tasks.listIterator(), whenDone);
    }

    /** As {@link #compile(List, Runnable)}, for a next step that is itself answered later. */
    public <T> CompletableFuture<T> compileThen(List<CompileTask> tasks, Supplier<CompletableFuture<T>> next) {
        CompletableFuture<Void> compiled = new CompletableFuture<>();
        // Attached first, so that the step never runs on the caller's thread.
        CompletableFuture<T> result = compiled.thenCompose(unused -> next.get());
        compile(tasks, () -> compiled.complete(null));
        return result;
    }

    /** Compiles on the caller's thread, and without limits: what has been stored must load. */
    public PreparedFilter compileStored(CompileTask task) {
        return prepare(task, CompiledFilter.of(task.topicPattern, task.filter));
    }

    private void compileFrom(Iterator<CompileTask> tasks, Runnable whenDone) {
        forSmall.execute(() -> {
            while (tasks.hasNext()) {
                CompileTask task = tasks.next();
                if (task.filter.length() > SMALL_CHARACTERS || !tryWithin(task, SMALL_BYTES)) {
                    forLarge.execute(() -> {
                        if (!tryWithin(task, quota.freeForClient())) {
                            task.rejection = quota.memoryRefusal();
                        }
                        compileFrom(tasks, whenDone);
                    });
                    return;
                }
            }
            whenDone.run();
        });
    }

    /** Gives the task its result or its rejection. Returns false if the filter needs more memory than that. */
    private boolean tryWithin(CompileTask task, long maxBytes) {
        try {
            checkLength(task.filter);
            if (task.addedTest != null) {
                // The client's part must be valid by itself, and an error's column counts from its start.
                seekWarnings(task, CompiledFilter.of("#", task.filter, maxBytes));
                task.wholeFilter = FilterText.and(task.addedTest, task.filter);
                checkLength(task.wholeFilter);
            }
            CompiledFilter compiled = CompiledFilter.of(task.topicPattern, task.wholeFilter, maxBytes);
            if (task.addedTest == null) {
                seekWarnings(task, compiled);
            }
            PreparedFilter prepared = prepare(task, compiled);
            quota.reserveForClient(prepared.bytes() + prepared.treeBytes());
            task.prepared = prepared;
            if (task.warningsUse == CompileTask.Warnings.LOGGED && !task.warnings.isEmpty()) {
                log.add(task.topicPattern, task.filter, task.warnings.get(0));
                task.warnings = List.of();
            }
        } catch (OverLimitException e) {
            return false;
        } catch (FilterSyntaxException e) {
            task.rejection = new SluiceException(Code.BAD_FILTER, false, e.getMessage(), e.column());
        } catch (SluiceException e) {
            task.rejection = e;
        } catch (IllegalArgumentException e) {
            task.rejection = new SluiceException(Code.BAD_TOPIC, false, String.valueOf(e.getMessage()));
        }
        return true;
    }

    private static void seekWarnings(CompileTask task, CompiledFilter compiled) {
        if (task.warningsUse != CompileTask.Warnings.NOT_SOUGHT) {
            task.warnings = Lint.messages(task.filter, compiled.condition());
        }
    }

    private PreparedFilter prepare(CompileTask task, CompiledFilter compiled) {
        long[] unshared = {0};
        long own = compiled.ownBytes(
                (field, bytes) -> unshared[0] += sharedFields.charge(field, bytes),
                (constant, bytes) -> unshared[0] += sharedConstants.charge(constant, bytes));
        long[] cost = {compiled.plan().unindexedCost()};
        compiled.plan().forEachCommonFormula((formula, steps) -> cost[0] += sharedFormulas.charge(formula, steps));
        Expr tree = task.wantsTree || task.wantsFingerprint ? Parser.parse(task.wholeFilter) : null;
        return new PreparedFilter(
                compiled.plan(),
                compiled.check(),
                compiled.isIndexed(),
                cost[0],
                own + unshared[0],
                task.wantsTree ? tree : null,
                task.wantsTree ? compiled.retainedBytes() : 0,
                tree != null && task.wantsFingerprint
                        ? ByteBuffer.wrap(Texts.sha256(Printer.print(tree))).getLong()
                        : 0,
                SystemTopics.areNamedBy(task.topicPattern),
                task.isForOwner && ReplyTo.isTemporary(task.topicPattern));
    }

    private void checkLength(String filter) {
        if (filter.length() > maxFilterBytes / 3 && filter.getBytes(UTF_8).length > maxFilterBytes) {
            throw new SluiceException(
                    Code.TOO_LARGE,
                    false,
                    "the filter is longer than the limit of " + maxFilterBytes + " bytes (max-filter)");
        }
    }
}
