package io.sluice.broker.internal.rule;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.util.Bytes;
import io.sluice.rules.internal.run.Sources;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The headers by which a derived event names its rule and its sources. */
final class Lineage {
    /** An event that has come through this many rules is taken by no further one. */
    static final int MAX_HOPS = 16;

    private static final String RULE = Wire.RULE_HEADER;

    private static final String HOPS = "sluice-hops";
    private static final String COUNT = "sluice-source-count";
    private static final String FIRST = "sluice-source-first";
    private static final String LAST = "sluice-source-last";
    private static final String LISTED = "sluice-sources";
    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,18}");

    private Lineage() {}

    static InboundMessage add(InboundMessage row, String rule, Sources sources) {
        StringJoiner listed = new StringJoiner(",");
        for (long offset : sources.listed()) {
            listed.add(Long.toString(offset));
        }
        return row.header(RULE, rule)
                .header(HOPS, Integer.toString(sources.hops() + 1))
                .header(COUNT, Long.toString(sources.count()))
                .header(FIRST, Long.toString(sources.firstOffset()))
                .header(LAST, Long.toString(sources.lastOffset()))
                .header(LISTED, listed.toString());
    }

    /** Null unless the event says that a rule made it. Clients can write these headers too, so no value is trusted. */
    static @Nullable String ruleOf(EventBatch events, int event) {
        return header(events, event, RULE);
    }

    static int hopsOf(EventBatch events, int event) {
        String hops = header(events, event, HOPS);
        return hops != null && NUMBER.matcher(hops).matches() ? (int) Math.min(MAX_HOPS, Long.parseLong(hops)) : 0;
    }

    /** The offsets that the event names, the lowest first. */
    static long[] sourcesOf(EventBatch events, int event) {
        return Stream.of(LISTED, FIRST, LAST)
                .map(name -> header(events, event, name))
                .filter(Objects::nonNull)
                .flatMap(list -> Stream.of(list.split(",", Sources.MAX_LISTED + 1)))
                .filter(NUMBER.asMatchPredicate())
                .mapToLong(Long::parseLong)
                .distinct()
                .sorted()
                .toArray();
    }

    private static @Nullable String header(EventBatch events, int event, String name) {
        for (int header = events.endOfHeaders(event) - 1; header >= events.firstHeader(event); header--) {
            if (events.nameLength(header) == name.length()
                    && Bytes.equal(name.getBytes(UTF_8), events.data(), events.nameAt(header), name.length())) {
                return new String(events.data(), events.valueAt(header), events.valueLength(header), UTF_8);
            }
        }
        return null;
    }
}
