package io.sluice.broker.internal.protocol.mqtt;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.netty.handler.codec.mqtt.MqttProperties;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.protocol.ClientText;
import io.sluice.broker.internal.protocol.MatchJson;
import io.sluice.broker.internal.session.View;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A topic filter, taken apart: {@code [$share/NAME/][$where/FILTER/ | [$payloads/]$set/NAME/]PATTERN}, with the prefixes in
 * any order, or {@code [$payloads/]$queue/NAME}. Either may also have the prefix {@code $select/COLUMNS/}.
 *
 * @param share empty unless it is a shared subscription
 * @param set empty unless it reads through a filter set
 * @param joined the queue that it joins, or empty
 * @param columns those that it selects, or empty
 */
record TopicFilter(
        String share,
        String pattern,
        String selector,
        String set,
        boolean wantsPayloads,
        String joined,
        String columns) {
    private static final String SHARE = "$share";
    private static final String WHERE = "$where";
    private static final String SET = "$set";
    private static final String PAYLOADS = "$payloads";
    private static final String QUEUE = "$queue";
    private static final String SELECT = "$select";
    private static final Set<String> PREFIXES = Set.of(SHARE, WHERE, SET, PAYLOADS, SELECT);

    /** What a SUBSCRIBE's user properties ask for all its topic filters. */
    record Common(
            @Nullable String selector,
            @Nullable String set,
            boolean wantsPayloads,
            @Nullable String columns) {
        /** Throws {@link SluiceException} for bad ones. */
        static Common of(MqttProperties properties) {
            List<MqttProperties.StringPair> all = Packets.userProperties(properties);
            List<MqttProperties.StringPair> filters = all.stream()
                    .filter(pair -> pair.key.strip().matches("(?i)selector|filter|\\$?where"))
                    .toList();
            if (filters.size() > 1 || !filters.stream().allMatch(pair -> pair.key.matches("selector|\\$where"))) {
                throw new SluiceException(
                        Code.BAD_FILTER, false, "give one filter, in the user property 'selector' or '$where'");
            }
            return new Common(
                    filters.isEmpty() ? null : filters.get(0).value,
                    only(all, MatchJson.SET_HEADER),
                    ClientText.flag(only(all, MatchJson.PAYLOADS_HEADER), MatchJson.PAYLOADS_HEADER),
                    only(all, View.SELECT));
        }

        private static @Nullable String only(List<MqttProperties.StringPair> all, String key) {
            List<String> values = all.stream()
                    .filter(pair -> pair.key.equals(key))
                    .map(pair -> pair.value)
                    .toList();
            if (values.size() > 1) {
                throw new SluiceException(Code.BAD_REQUEST, false, "give the user property '" + key + "' once");
            }
            return values.isEmpty() ? null : values.get(0);
        }
    }

    /** Throws {@link SluiceException} for a bad one. */
    static TopicFilter parse(String written, Common common) {
        String share = null;
        String selector = common.selector();
        String set = common.set();
        String columns = common.columns();
        boolean hasPayloadsPrefix = false;
        String rest = written;
        while (PREFIXES.contains(firstLevel(rest))) {
            String prefix = firstLevel(rest);
            if (prefix.equals(PAYLOADS) && !hasPayloadsPrefix && rest.length() > PAYLOADS.length()) {
                hasPayloadsPrefix = true;
                rest = rest.substring(PAYLOADS.length() + 1);
                continue;
            }
            String[] parts = rest.split("/", 3);
            if (prefix.equals(SELECT)) {
                if (parts.length < 3 || !parts[1].matches("[^+#]+") || columns != null) {
                    throw badTopic(
                            "write $select/COLUMNS/TOPIC once, with any /, + and # of the columns percent-encoded");
                }
                columns = decoded(parts[1], "the columns");
                rest = parts[2];
                continue;
            }
            if (parts.length < 3 || !parts[1].matches("[^+#]+") || prefix.equals(PAYLOADS)) {
                throw badTopic(
                        prefix.equals(SHARE) || prefix.equals(WHERE)
                                ? "write $share/NAME/TOPIC or $where/FILTER/TOPIC, with any /, + and # of the filter percent-encoded"
                                : "write $set/NAME/TOPIC or $payloads/$set/NAME/TOPIC, with any / of the name percent-encoded");
            }
            if (prefix.equals(SHARE) ? share != null : selector != null || set != null) {
                throw new SluiceException(
                        Code.BAD_FILTER, false, "a subscription has one filter or filter set, and one share name");
            }
            switch (prefix) {
                case SHARE -> share = parts[1];
                case WHERE -> selector = decoded(parts[1], "the filter");
                default -> set = decoded(parts[1], "the set's name");
            }
            rest = parts[2];
        }
        boolean wantsPayloads = hasPayloadsPrefix || common.wantsPayloads();
        if (rest.startsWith(QUEUE + "/")) {
            if (share != null || selector != null || set != null) {
                throw badTopic(
                        "$queue/NAME joins a queue as it is defined, and takes no filter, filter set or share name");
            }
            return new TopicFilter(
                    "",
                    "",
                    "",
                    "",
                    wantsPayloads,
                    checkedName(rest.substring(QUEUE.length() + 1)),
                    requireNonNullElse(columns, ""));
        }
        if (rest.matches("(?is)\\$(where|filter|selector)/.*")) {
            throw badTopic("a filter is written $where/FILTER/TOPIC");
        }
        if (hasPayloadsPrefix && set == null) {
            throw badTopic("$payloads/ goes with $set/NAME/TOPIC or $queue/NAME");
        }
        return new TopicFilter(
                requireNonNullElse(share, ""),
                rest,
                requireNonNullElse(selector, ""),
                set == null ? "" : checkedName(set),
                wantsPayloads && set != null,
                "",
                requireNonNullElse(columns, ""));
    }

    /** Whether its events are plain messages of the session's own, so that one copy can serve several subscriptions. */
    boolean fitsSessionQueue() {
        return !isInGroup() && set.isEmpty() && columns.isEmpty();
    }

    boolean isJoin() {
        return !joined.isEmpty();
    }

    /** Whether other clients may get its events in its place. */
    boolean isInGroup() {
        return isShared() || isJoin();
    }

    boolean isShared() {
        return !share.isEmpty();
    }

    /** A leading wildcard does not reach the topics that start with $ [MQTT-4.7.2-1]. */
    boolean hides(Delivery delivery) {
        return (pattern.startsWith("#") || pattern.startsWith("+"))
                && delivery.topic().get() == '$';
    }

    private static String firstLevel(String filter) {
        return filter.split("/", 2)[0];
    }

    private static String decoded(String level, String what) {
        return ClientText.percentDecoded(new String(level.getBytes(UTF_8), ISO_8859_1), what);
    }

    private static String checkedName(String name) {
        SluiceException fault = Storage.nameFault(name);
        if (fault != null) {
            throw badTopic(String.valueOf(fault.getMessage()));
        }
        return name;
    }

    private static SluiceException badTopic(String reason) {
        return new SluiceException(Code.BAD_TOPIC, false, reason);
    }
}
