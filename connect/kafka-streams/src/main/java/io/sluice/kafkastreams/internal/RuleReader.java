package io.sluice.kafkastreams.internal;

import static java.util.Objects.requireNonNullElse;

import io.sluice.core.Event;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.core.internal.value.Texts;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.internal.run.Input;
import io.sluice.rules.internal.run.InputReader;
import io.sluice.rules.internal.run.RuleLimits;
import io.sluice.rules.internal.syntax.Clause;
import io.sluice.rules.internal.syntax.Statement;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collections;
import java.util.Set;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;
import org.jspecify.annotations.Nullable;

/** The half of a rule that comes before the repartitioning: it tests WHERE, and passes on only what the rule needs of an event. */
public final class RuleReader extends ContextualProcessor<byte[], byte[], byte[], byte[]> {
    private static final Duration TELL_EVERY = Duration.ofMillis(200);
    private static final String GREATEST = "greatest";
    private static final String STATEMENT = "statement";

    private final Statement statement;
    private final String storeName;
    private final TopicPattern topics;
    private final InputReader reader;
    private final RecordEvents events = new RecordEvents();
    private long greatestTime = Long.MIN_VALUE;
    private long toldTime = Long.MIN_VALUE;
    private boolean hasChecked;

    private RuleReader(Statement statement, String storeName) {
        this.statement = statement;
        this.storeName = storeName;
        this.topics = TopicPattern.parse(statement.source().topicPattern());
        this.reader = new InputReader(statement, RuleLimits.ofState(Long.MAX_VALUE), false);
    }

    public static ProcessorSupplier<byte[], byte[], byte[], byte[]> supplier(Statement statement, String storeName) {
        return new ProcessorSupplier<>() {
            @Override
            public RuleReader get() {
                return new RuleReader(statement, storeName);
            }

            @Override
            public Set<StoreBuilder<?>> stores() {
                return Set.of(Stores.keyValueStoreBuilder(
                                Stores.inMemoryKeyValueStore(storeName), Serdes.String(), Serdes.Long())
                        .withCachingEnabled());
            }
        };
    }

    @Override
    public void init(ProcessorContext<byte[], byte[]> context) {
        super.init(context);
        // It is stored, since a crash may come between an event's commit and the telling of its time.
        greatestTime = requireNonNullElse(store().get(GREATEST), Long.MIN_VALUE);
        context.schedule(TELL_EVERY, PunctuationType.WALL_CLOCK_TIME, this::tellTime);
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        if (!hasChecked) {
            checkUnchanged();
            hasChecked = true;
        }
        Event event = events.toEvent(context(), record.key(), record.value(), record.timestamp(), record.headers());
        EventBatch batch = new EventBatch();
        batch.add(event);
        batch.setTime(context().currentSystemTimeMs());
        try {
            reader.load(batch, 0, 1);
            if (topics.matches(event.topic()) && reader.moveTo(0)) {
                for (String match : statement.source().set() == null
                        ? Collections.<@Nullable String>singletonList(null)
                        : MatchHeader.idsIn(record.headers())) {
                    Input input = reader.input(0, match);
                    if (input != null) {
                        pass(record, input);
                    }
                }
            }
        } catch (RejectedEventException e) {
            context()
                    .forward(new Record<>(
                            new byte[0],
                            start(Routed.REJECTION)
                                    .text(String.valueOf(e.getMessage()))
                                    .toArray(),
                            record.timestamp()));
        }
    }

    /** The state of one statement would be misread by another. */
    private void checkUnchanged() {
        long own = ByteBuffer.wrap(Texts.sha256(statement.text().strip().replaceAll("\\s+", " ")))
                .getLong();
        Long stored = store().putIfAbsent(STATEMENT, own);
        if (stored != null && stored != own) {
            throw new IllegalStateException(
                    "the rule has changed since its state was stored; give it a new id or name");
        }
    }

    private void pass(Record<byte[], byte[]> record, Input input) {
        RecordWriter key = new RecordWriter();
        if (statement.clause() instanceof Clause.Each) {
            // It keeps no state, so any spread will do that keeps a partition's order.
            key.number(context().taskId().partition());
        } else {
            input.key().write(key);
        }
        context()
                .forward(new Record<>(
                        key.toArray(), input.write(start(Routed.INPUT)).toArray(), record.timestamp()));
        if (statement.time() != null && input.time() > greatestTime) {
            greatestTime = input.time();
            store().put(GREATEST, greatestTime);
        }
    }

    private void tellTime(long nowMillis) {
        if (greatestTime > toldTime) {
            context()
                    .forward(new Record<>(
                            new byte[0],
                            new RecordWriter()
                                    .number(Routed.TIME)
                                    .signed(greatestTime)
                                    .toArray(),
                            nowMillis));
            toldTime = greatestTime;
        }
    }

    private RecordWriter start(int kind) {
        return new RecordWriter()
                .number(kind)
                .text(context()
                        .recordMetadata()
                        .map(place -> place.topic() + "/" + place.partition() + "/" + place.offset())
                        .orElse(""));
    }

    private KeyValueStore<String, Long> store() {
        return context().getStateStore(storeName);
    }
}
