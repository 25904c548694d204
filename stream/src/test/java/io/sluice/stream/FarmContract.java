package io.sluice.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What a farm does wherever its workers run. Each transport's test extends this class. Stages share nothing with the
 * test but what they capture, and signal through files.
 */
public abstract class FarmContract {
    public interface Factory extends Supplier<Farm<String, String>>, Serializable {}

    private static final List<String> ITEMS =
            IntStream.range(0, 600).mapToObj(String::valueOf).toList();

    @TempDir
    protected Path folder;

    protected abstract Farm<String, String> place(Factory farm);

    private static List<String> run(Pipeline<String, String> pipeline, List<String> items) {
        List<String> results = new ArrayList<>();
        try (RunningPipeline<String> flow = pipeline.start("test", results::add)) {
            items.forEach(flow::put);
            flow.end();
            flow.completion().join();
        }
        return results;
    }

    private List<String> run(Factory farm) {
        return run(Pipeline.of(place(farm)), ITEMS);
    }

    private static List<String> eachItem(Function<String, Stream<String>> results) {
        return ITEMS.stream().flatMap(results).toList();
    }

    private static Stage<String, String> signed(int worker) {
        return Stage.map(item -> item + ":" + worker);
    }

    private static void await(File file) throws InterruptedException {
        while (!file.exists()) {
            Thread.sleep(5);
        }
    }

    private static void signal(File file) {
        try {
            Files.writeString(file.toPath(), "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    public void onDemandKeepsTheOrderWhenItemsGiveNoneOrManyResultsInUnevenTime() {
        assertThat(run(() -> Farm.onDemand(3, worker -> (item, out) -> {
                    Thread.sleep(item.endsWith("97") ? 5 : 0);
                    Collections.nCopies(Integer.parseInt(item) % 4, item).forEach(out::emit);
                })))
                .isEqualTo(eachItem(item -> Collections.nCopies(Integer.parseInt(item) % 4, item).stream()));
    }

    @Test
    public void roundRobinTakesTurns() {
        assertThat(run(() -> Farm.roundRobin(2, FarmContract::signed)))
                .isEqualTo(eachItem(item -> Stream.of(item + ":" + Integer.parseInt(item) % 2)));
    }

    @Test
    public void broadcastReachesEveryWorker() {
        assertThat(run(() -> Farm.broadcast(2, FarmContract::signed)))
                .isEqualTo(eachItem(item -> Stream.of(item + ":0", item + ":1")));
    }

    @Test
    public void reducingFoldsAnswersByWorkerNumber() {
        assertThat(run(() -> Farm.reducing(4, FarmContract::signed, (a, b) -> a + b)))
                .isEqualTo(eachItem(item -> Stream.of(item + ":0" + item + ":1" + item + ":2" + item + ":3")));
    }

    @Test
    public void unorderedLetsOthersPassAStuckWorker() {
        File passed = folder.resolve("passed").toFile();
        Farm<String, String> farm = place(() -> Farm.<String, String>onDemand(2, worker -> (item, out) -> {
                    if (item.equals("0")) {
                        await(passed);
                    }
                    out.emit(item);
                })
                .unordered());

        List<String> results = run(
                Pipeline.of(farm).map(item -> {
                    if (item.equals("599")) {
                        signal(passed);
                    }
                    return item;
                }),
                ITEMS);

        assertThat(results).hasSameSizeAs(ITEMS).containsSubsequence("599", "0");
    }

    @Test
    public void anOnDemandFarmCanBroadcastChangesToItsWorkersState() {
        List<String> results = run(() -> Farm.<String, String>onDemand(2, worker -> {
                    AtomicReference<String> state = new AtomicReference<>();
                    return (item, out) -> {
                        if (item.endsWith("0")) {
                            state.set(item);
                        } else {
                            out.emit(state.get());
                        }
                    };
                })
                .broadcasting(item -> item.endsWith("0")));

        assertThat(results)
                .isEqualTo(eachItem(item -> item.endsWith("0")
                        ? Stream.empty()
                        : Stream.of(String.valueOf(Integer.parseInt(item) / 10 * 10))));
    }

    private static final class Sum implements Stage<String, String> {
        private int sum;

        @Override
        public void process(String item, Emitter<String> out) {
            sum += Integer.parseInt(item);
        }

        @Override
        public void finish(Emitter<String> out) {
            out.emit(String.valueOf(sum));
        }
    }

    @Test
    public void theEndOfTheStreamFlushesStagesThroughFarmsInAPipeline() {
        Pipeline<String, String> pipeline = Pipeline.of(
                        place(() -> Farm.onDemand(2, worker -> new Sum()).fuse(worker -> new Sum())))
                .then(place(() -> Farm.onDemand(1, worker -> new Sum())));

        assertThat(run(pipeline, ITEMS)).containsExactly("179700");
    }

    @Test
    public void itemsAndResultsMayBeEmptyOrLargerThanAnyBuffer() {
        List<String> items =
                List.of("", "é".repeat(3_000_000), "x".repeat(31_991), "y".repeat(31_992), "z".repeat(9_000_000));

        List<String> results = run(
                Pipeline.of(place(() -> Farm.broadcast(
                        2, worker -> (item, out) -> Collections.nCopies(2, item).forEach(out::emit)))),
                items);

        assertThat(results.stream().map(items::indexOf))
                .containsExactlyElementsOf(
                        IntStream.range(0, 20).mapToObj(i -> i / 4).toList());
    }

    @Test
    public void workersCanBeAddedWhileItRuns() throws Exception {
        File joined = folder.resolve("joined").toFile();
        // The first worker gets nowhere until the last one has had an item.
        Farm<String, String> farm = place(() -> Farm.<String, String>onDemand(1, worker -> (item, out) -> {
            if (worker == 2) {
                signal(joined);
            }
            await(joined);
            out.emit(item);
        }));
        List<String> results = new ArrayList<>();
        try (RunningPipeline<String> flow = Pipeline.of(farm).start("test", results::add)) {
            flow.put(ITEMS.get(0));
            flow.addWorker(farm);
            flow.addWorker(farm);
            ITEMS.stream().skip(1).forEach(flow::put);
            flow.end();
            flow.completion().join();

            assertThatThrownBy(() -> flow.addWorker(farm)).hasMessage("the stream has ended");
        }
        assertThat(results).isEqualTo(ITEMS);
    }

    /** Leaves a file when it starts an item, and another when it is closed. */
    private record Watched(File folder, int worker, Stage<String, String> stage) implements Stage<String, String> {
        @Override
        public void process(String item, Emitter<String> out) throws Exception {
            signal(new File(folder, "busy"));
            stage.process(item, out);
        }

        @Override
        public void close() {
            Thread.interrupted();
            signal(new File(folder, "closed" + worker));
        }
    }

    @Test
    public void aWorkersExceptionReachesTheProducerAndClosesEveryStage() {
        File signals = folder.toFile();
        Farm<String, String> farm = place(() -> Farm.roundRobin(
                2,
                worker -> new Watched(signals, worker, (item, out) -> {
                    if (item.equals("5")) {
                        throw new IOException("disk on fire");
                    }
                    out.emit(item);
                })));
        RunningPipeline<String> flow = Pipeline.of(farm).start("test", result -> {});

        assertThatThrownBy(() -> ITEMS.forEach(flow::put))
                .isInstanceOf(CancellationException.class)
                .cause()
                .hasMessageContaining("disk on fire");
        assertThatThrownBy(flow.completion()::join)
                .hasMessageContaining("disk on fire")
                .hasStackTraceContaining("FarmContract$Watched.process");
        assertThat(signals.list()).contains("closed0", "closed1");
    }

    @Test
    public void cancellingInterruptsABusyStage() throws Exception {
        File signals = folder.toFile();
        RunningPipeline<String> flow = Pipeline.of(place(() -> Farm.onDemand(
                        2, worker -> new Watched(signals, worker, (item, out) -> Thread.sleep(Long.MAX_VALUE)))))
                .start("test", result -> {});
        flow.put("1");
        await(new File(signals, "busy"));

        flow.cancel();

        assertThatThrownBy(flow.completion()::join).hasCauseInstanceOf(CancellationException.class);
        assertThat(signals.list()).contains("closed0", "closed1");
    }
}
