package io.sluice.broker.internal.rule;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.queue.Chore;
import io.sluice.broker.internal.queue.RuleInput;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.RuleStates;
import io.sluice.client.SluiceException;
import io.sluice.rules.internal.run.RuleLimits;
import io.sluice.rules.internal.state.Agenda;
import io.sluice.rules.internal.state.State;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gives steps to the rules that have events or timers, in turn, and keeps their memory within one limit. A rule with nothing to
 * do costs nothing here. Only the store's thread uses it, except for {@link #byName}.
 */
public final class RuleScheduler implements Chore {
    private static final long ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private final StepCommitter committer;
    private final RuleStates states;
    private final Offsets offsets;
    private final Users users;
    private final RuleSettings settings;
    private final RuleLimits limitsOfEach;
    private final long cacheBytes;
    private final Clock clock;
    private final NavigableMap<String, LiveRule> byName = new ConcurrentSkipListMap<>();
    private final Map<Long, LiveRule> byId = new ConcurrentHashMap<>();
    private final Set<LiveRule> ready = new LinkedHashSet<>();

    /** Those that are in memory and have no step under way. The one that worked longest ago is first. */
    private final Set<LiveRule> resting = new LinkedHashSet<>();

    private final Alarms byWallClock = new Alarms();
    private final Alarms byMonotonicClock = new Alarms();
    private long usedBytes;

    public RuleScheduler(
            StepCommitter committer,
            RuleStates states,
            Offsets offsets,
            Users users,
            RuleSettings settings,
            Limits limits,
            Clock clock) {
        this.committer = committer;
        this.states = states;
        this.offsets = offsets;
        this.users = users;
        this.settings = settings;
        this.limitsOfEach = settings.limitsOfEach(limits);
        this.cacheBytes = limits.ruleCacheBytes();
        this.clock = clock;
    }

    /** A listener for {@link RuleInput#watch}. The rule's first step finds out when its timers are due. */
    public void add(RuleInput input) {
        LiveRule rule = new LiveRule(input, states.of(input.id()), limitsOfEach, settings.idle(), clock);
        byId.put(input.id(), rule);
        byName.put(input.definition().givenName(), rule);
        ready.add(rule);
        input.onGrowing(() -> {
            rule.onGrowing();
            ready.add(rule);
        });
    }

    /** A listener for {@link RuleInput#watch}. */
    public void remove(long id) {
        LiveRule rule = byId.remove(id);
        if (rule != null) {
            byName.remove(rule.input.definition().givenName(), rule);
            forget(rule);
        }
    }

    @Override
    public boolean step() {
        if (byId.isEmpty()) {
            return false;
        }
        long start = clock.nanoTime();
        byWallClock.ring(TimeUnit.MILLISECONDS.toMicros(clock.currentTimeMillis()), ready::add);
        byMonotonicClock.ring(start, ready::add);
        boolean hasMore = false;
        for (int turns = ready.size(); turns > 0 && committer.hasRoom(); turns--) {
            LiveRule rule = ready.iterator().next();
            ready.remove(rule);
            hasMore |= turn(rule);
            if (clock.nanoTime() - start >= ROUND_NANOS) {
                break;
            }
        }
        return hasMore || (!ready.isEmpty() && committer.hasRoom());
    }

    /** For any thread. */
    NavigableMap<String, LiveRule> byName() {
        return byName;
    }

    /** For any thread. */
    int count() {
        return byId.size();
    }

    /** Says whether it has changed anything. */
    private boolean turn(LiveRule rule) {
        if (rule.isCommitting || rule.input.isDeleted()) {
            return false;
        }
        long pause = rule.pauseNanos();
        if (pause > 0) {
            byMonotonicClock.set(rule, clock.nanoTime() + pause);
            return false;
        }
        resting.remove(rule);
        LoadedRule.Step step = rule.step(users.named(rule.input.definition().owner()), offsets::timeMillis);
        rule.isCommitting = true;
        committer.commit(rule, step, refusal -> onOutcome(rule, step, refusal));
        return step.hasChanges();
    }

    private void onOutcome(LiveRule rule, LoadedRule.Step step, @Nullable SluiceException refusal) {
        rule.isCommitting = false;
        if (rule.input.isDeleted()) {
            forget(rule);
            return;
        }
        if (refusal == null) {
            rule.onCommitted(step);
            resting.add(rule);
            setAlarm(rule);
        } else {
            rule.onRefused(step, refusal);
        }
        // Events that came during the commit found the rule busy.
        if (refusal != null
                || step.hasMore()
                || (step.hasChanges() && (rule.input.count() > 0 || rule.input.isBackfilling()))) {
            ready.add(rule);
        }
        recount(rule);
        keepWithinCache();
    }

    private void setAlarm(LiveRule rule) {
        byWallClock.cancel(rule);
        byMonotonicClock.cancel(rule);
        if (rule.dueByWallClock() != Agenda.NEVER) {
            byWallClock.set(rule, rule.dueByWallClock());
        }
        rule.nanosUntilDue().ifPresent(nanos -> byMonotonicClock.set(rule, clock.nanoTime() + nanos));
    }

    private void keepWithinCache() {
        for (Iterator<LiveRule> oldest = resting.iterator(); usedBytes > cacheBytes && oldest.hasNext(); ) {
            LiveRule rule = oldest.next();
            State state = requireNonNull(rule.loaded).state;
            long excess = usedBytes - cacheBytes;
            if (state.cachedBytes() >= excess) {
                state.shrinkTo(state.cachedBytes() - excess);
            } else {
                rule.loaded = null;
                oldest.remove();
            }
            recount(rule);
        }
    }

    private void forget(LiveRule rule) {
        ready.remove(rule);
        resting.remove(rule);
        byWallClock.cancel(rule);
        byMonotonicClock.cancel(rule);
        rule.loaded = null;
        recount(rule);
    }

    private void recount(LiveRule rule) {
        long bytes = rule.loaded == null ? 0 : rule.loaded.bytes();
        usedBytes += bytes - rule.countedBytes;
        rule.countedBytes = bytes;
    }
}
