package io.sluice.kafkastreams;

import io.sluice.kafkastreams.internal.MatchHeader;
import io.sluice.kafkastreams.internal.RecordEvents;
import io.sluice.matcher.FilterIndex;
import java.lang.System.Logger.Level;
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.Stores;
import org.jspecify.annotations.Nullable;

/**
 * A filter set that is kept in a compacted topic. A record's key is a filter's id, and its value the filter, or null to delete
 * it. Each instance of the application indexes all the filters once, for all its threads.
 *
 * <pre>{@code
 * FilterTopic alerts = FilterTopic.read(builder, "alerts");
 * alerts.match(builder.stream("prices")).to("matches");
 * }</pre>
 */
public final class FilterTopic {
    private static final System.Logger LOG = System.getLogger(FilterTopic.class.getName());

    private final FilterIndex<String> index = new FilterIndex<>();

    private FilterTopic() {}

    /** Adds the topic to the topology, which must then serve only one {@code KafkaStreams}. */
    public static FilterTopic read(StreamsBuilder builder, String topic) {
        FilterTopic filters = new FilterTopic();
        // The store stays empty. It is there to have every instance read the whole topic before its first event.
        builder.addGlobalStore(
                Stores.keyValueStoreBuilder(
                                Stores.inMemoryKeyValueStore("sluice-filters-" + topic),
                                Serdes.String(),
                                Serdes.String())
                        .withLoggingDisabled(),
                topic,
                Consumed.with(Serdes.String(), Serdes.String()),
                () -> new ContextualProcessor<String, String, Void, Void>() {
                    @Override
                    public void process(Record<String, String> change) {
                        filters.apply(change.key(), change.value());
                    }
                });
        return filters;
    }

    /** The events that match any filter, each with the ids as a JSON array in its header {@code sluice-matches}. */
    public KStream<byte[], byte[]> match(KStream<byte[], byte[]> events) {
        return events.processValues(() -> new ContextualFixedKeyProcessor<byte[], byte[], byte[]>() {
            private final RecordEvents reader = new RecordEvents();

            @Override
            public void process(FixedKeyRecord<byte[], byte[]> record) {
                List<String> ids = index.match(
                        reader.toEvent(context(), record.key(), record.value(), record.timestamp(), record.headers()));
                if (!ids.isEmpty()) {
                    context().forward(record.withHeaders(MatchHeader.with(record.headers(), ids)));
                }
            }
        });
    }

    /** A bad filter removes the one before it, since an instance that starts after compaction would not have that either. */
    private void apply(@Nullable String id, @Nullable String filter) {
        if (id == null) {
            LOG.log(Level.WARNING, "a filter has no key, and so no id; it is left out");
            return;
        }
        try {
            if (filter == null) {
                index.remove(id);
            } else {
                index.add(id, filter);
            }
        } catch (IllegalArgumentException e) {
            index.remove(id);
            LOG.log(
                    Level.WARNING,
                    "the filter {0} is left out: {1}",
                    id.replaceAll("\\p{Cntrl}", " "),
                    String.valueOf(e.getMessage()).replaceAll("\\p{Cntrl}", " "));
        }
    }
}
