package io.sluice.broker.internal.security;

import io.sluice.core.internal.util.Quantities;
import io.sluice.core.internal.value.Texts;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One user's limits.
 *
 * @param dropsOldest whether the user's queues drop their oldest events when full, and never refuse a publisher
 */
public record UserLimits(Map<UserLimit, Long> values, boolean dropsOldest) {
    public static final UserLimits NONE = new UserLimits(Map.of(), false);
    public static final long UNLIMITED = Long.MAX_VALUE;
    public static final String WHEN_FULL = "when-full";

    /** Is {@link #UNLIMITED} if it is not set. */
    public long get(UserLimit limit) {
        return values.getOrDefault(limit, UNLIMITED);
    }

    /** With one setting changed, such as {@code max-stored} to {@code 1g}. Throws {@link IllegalArgumentException} for a bad one. */
    public UserLimits with(String setting, String value) {
        if (setting.equals(WHEN_FULL)) {
            if (!value.matches("refuse|drop-oldest")) {
                throw new IllegalArgumentException(WHEN_FULL + " is refuse or drop-oldest");
            }
            return new UserLimits(values, value.equals("drop-oldest"));
        }
        UserLimit limit = Stream.of(UserLimit.values())
                .filter(each -> each.setting.equals(setting))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("there is no setting '" + Texts.abbreviate(setting, 40)
                        + "'; the limits are "
                        + Stream.of(UserLimit.values())
                                .map(each -> each.setting)
                                .collect(Collectors.joining(", "))
                        + " and " + WHEN_FULL));
        Map<UserLimit, Long> changed = new HashMap<>(values);
        if (value.equals("none")) {
            changed.remove(limit);
        } else {
            changed.put(limit, parse(limit, value));
        }
        return new UserLimits(Map.copyOf(changed), dropsOldest);
    }

    /** Each as {@code SETTING=VALUE}. */
    List<String> format() {
        return Stream.concat(
                        new TreeMap<>(values)
                                .entrySet().stream().map(each -> each.getKey().setting + "=" + each.getValue()),
                        dropsOldest ? Stream.of(WHEN_FULL + "=drop-oldest") : Stream.empty())
                .toList();
    }

    private static long parse(UserLimit limit, String value) {
        if (value.matches("[0-9]{1,18}")) {
            return Long.parseLong(value);
        } else if (limit == UserLimit.STORED) {
            return Quantities.parseSize(value);
        }
        throw new IllegalArgumentException(limit.setting + " is a whole number, or none");
    }
}
