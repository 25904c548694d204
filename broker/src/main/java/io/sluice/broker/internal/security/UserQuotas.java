package io.sluice.broker.internal.security;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Holds users to their limits. What has no user, as on an open broker, is not counted. For any thread. */
public final class UserQuotas {
    private final Users users;
    private final Clock clock;
    private final Map<String, Usage> usages = new ConcurrentHashMap<>();
    private final Map<UserLimit, LongAdder> refusals = new EnumMap<>(UserLimit.class);

    public UserQuotas(Users users, Clock clock) {
        this.users = users;
        this.clock = clock;
        Stream.of(UserLimit.values()).forEach(limit -> refusals.put(limit, new LongAdder()));
    }

    /** The user's usage, which is not swept until it is released. */
    public Usage hold(String user) {
        return update(user, usage -> usage.holders.incrementAndGet());
    }

    /** Counts what cannot be refused. Negative to give back. */
    public void add(String user, UserLimit limit, long amount) {
        if (!user.isEmpty()) {
            update(user, usage -> usage.add(limit, amount));
        }
    }

    /** As {@link #add}, or throws a {@link SluiceException} that names the limit. */
    public void reserve(User user, UserLimit limit, long amount) {
        if (!user.name().isEmpty()) {
            update(user.name(), usage -> {
                check(user, usage.get(limit), limit, amount);
                usage.add(limit, amount);
            });
        }
    }

    /** Throws if {@link #reserve} would. */
    public void check(User user, UserLimit limit, long amount) {
        check(user, used(user.name(), limit), limit, amount);
    }

    /** As {@link Users#named}. */
    public User owner(String name) {
        return users.named(name);
    }

    /** Counts events against the user's rate, and says whether they are within it. */
    public boolean tryPublish(User user, Usage usage, int events) {
        boolean isAllowed = usage.tryPublish(events, user.limits().get(UserLimit.RATE));
        if (!isAllowed) {
            countRefusal(UserLimit.RATE);
        }
        return isAllowed;
    }

    public long used(String user, UserLimit limit) {
        Usage usage = usages.get(user);
        return usage == null ? 0 : usage.get(limit);
    }

    public void countRefusal(UserLimit limit) {
        requireNonNull(refusals.get(limit)).increment();
    }

    /** By the limit's label. */
    public Map<String, Long> refusals() {
        return refusals.entrySet().stream()
                .collect(Collectors.toMap(
                        each -> each.getKey().label, each -> each.getValue().sum()));
    }

    /** Forgets the users who have had nothing in the broker since the sweep before. None can return while {@code onForgotten} runs. */
    public void sweep(Consumer<String> onForgotten) {
        for (String user : usages.keySet()) {
            usages.computeIfPresent(user, (name, usage) -> {
                boolean isIdle = usage.isIdle(users.named(name).limits().get(UserLimit.RATE));
                if (isIdle && usage.wasIdle) {
                    onForgotten.accept(name);
                    return null;
                }
                usage.wasIdle = isIdle;
                return usage;
            });
        }
    }

    /** What a user at that limit is told. */
    public static SluiceException refusal(User user, UserLimit limit) {
        return new SluiceException(Code.LIMIT_REACHED, true, describe(user, limit));
    }

    public static String describe(User user, UserLimit limit) {
        return "the user '" + user.name() + "' has reached its limit of "
                + user.limits().get(limit) + " " + limit.unit + " (" + limit.setting + ")";
    }

    private void check(User user, long used, UserLimit limit, long amount) {
        if (amount > 0 && amount > user.limits().get(limit) - used) {
            countRefusal(limit);
            throw refusal(user, limit);
        }
    }

    private Usage update(String user, Consumer<Usage> change) {
        return usages.compute(user, (name, known) -> {
            Usage usage = known != null ? known : new Usage(clock);
            usage.wasIdle = false;
            change.accept(usage);
            return usage;
        });
    }
}
