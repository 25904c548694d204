package io.sluice.kafkastreams.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.internal.run.IdleWatermark;
import io.sluice.rules.internal.run.Input;
import io.sluice.rules.internal.run.Output;
import io.sluice.rules.internal.run.RuleLimits;
import io.sluice.rules.internal.run.Run;
import io.sluice.rules.internal.run.Sources;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.syntax.Statement;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;
import org.jspecify.annotations.Nullable;

/** The half of a rule that keeps state, for the keys of one partition. */
public final class RuleWorker extends ContextualProcessor<byte[], byte[], String, RuleWorker.Result> implements Output {
    private static final Duration TICK = Duration.ofMillis(200);
    private static final Duration IDLE = Duration.ofMinutes(1);
    private static final long CACHE_BYTES = 4 << 20;

    /** A row, or the cause of a rejection. */
    public record Result(boolean isRow, String text) {}

    private final Statement statement;
    private final String storeName;
    private final IdleWatermark idle = new IdleWatermark(IDLE);
    private @Nullable State state;
    private @Nullable Run run;
    private long recordMillis;

    private RuleWorker(Statement statement, String storeName) {
        this.statement = statement;
        this.storeName = storeName;
    }

    public static ProcessorSupplier<byte[], byte[], String, Result> supplier(Statement statement, String storeName) {
        return new ProcessorSupplier<>() {
            @Override
            public RuleWorker get() {
                return new RuleWorker(statement, storeName);
            }

            @Override
            public Set<StoreBuilder<?>> stores() {
                return Set.of(Stores.keyValueStoreBuilder(
                                Stores.persistentKeyValueStore(storeName), Serdes.Bytes(), Serdes.ByteArray())
                        .withCachingEnabled());
            }
        };
    }

    @Override
    public void init(ProcessorContext<String, Result> context) {
        super.init(context);
        state = new State(new StreamsStateStore(context.getStateStore(storeName)));
        run = new Run(statement, state, RuleLimits.ofState(Long.MAX_VALUE), this);
        idle.restart(state.totals.watermark, System.nanoTime());
        context.schedule(TICK, PunctuationType.WALL_CLOCK_TIME, this::tick);
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        recordMillis = record.timestamp();
        RecordReader in = new RecordReader(record.value());
        switch (in.intNumber()) {
            case Routed.INPUT -> take(in.text(), Input.read(in));
            case Routed.TIME -> requireNonNull(run).advanceTo(in.signed() - statement.latenessMicros());
            default -> reject(in.text(), in.text());
        }
        idle.restart(requireNonNull(state).totals.watermark, System.nanoTime());
        finishStep();
    }

    @Override
    public void onRow(Output.Row row) {
        context().forward(new Record<>(row.topic(), new Result(true, new String(row.body(), UTF_8)), recordMillis));
    }

    @Override
    public void onFailure(RejectedEventException cause, Sources sources) {
        reject("", "a row was not made: " + cause.getMessage());
    }

    private void take(String place, Input input) {
        Run own = requireNonNull(run);
        try {
            own.accept(
                    statement.time() != null
                            ? input
                            : input.arrivedAt(Math.max(
                                    requireNonNull(state).totals.watermark,
                                    micros(context().currentSystemTimeMs()))));
        } catch (RejectedEventException e) {
            own.countRejection(e);
            reject(place, String.valueOf(e.getMessage()));
        }
    }

    private void tick(long nowMillis) {
        long watermark = statement.time() == null ? micros(nowMillis) : idle.at(System.nanoTime());
        // Otherwise an idle rule would write its watermark for ever.
        if (requireNonNull(state).agenda.firstTime() <= watermark) {
            recordMillis = nowMillis;
            requireNonNull(run).advanceTo(watermark);
            finishStep();
        }
    }

    /** Streams may commit after any record, and tells no processor first. Its own cache joins the writes to one key. */
    private void finishStep() {
        requireNonNull(run).drain();
        requireNonNull(state).flush();
        state.shrinkTo(CACHE_BYTES);
    }

    private void reject(String place, String cause) {
        context().forward(new Record<>(place, new Result(false, cause), recordMillis));
    }

    private static long micros(long millis) {
        return TimeUnit.MILLISECONDS.toMicros(millis);
    }
}
