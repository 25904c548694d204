package io.sluice.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PipelineTest {
    private static final List<Integer> ITEMS = IntStream.range(0, 2000).boxed().toList();

    private static <O> List<O> run(Pipeline<Integer, O> pipeline) {
        List<O> results = new ArrayList<>();
        try (RunningPipeline<Integer> flow = pipeline.start("test", results::add)) {
            ITEMS.forEach(flow::put);
            flow.end();
            flow.completion().join();
        }
        return results;
    }

    /** Takes uneven time, so that workers overtake each other. */
    private static Stage<Integer, Integer> uneven() {
        return (item, out) -> {
            if (item % 97 == 0) {
                Thread.sleep(1);
            }
            out.emit(item);
        };
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 7})
    void orderedFarmsKeepTheOrder(int workers) {
        assertThat(run(Pipeline.of(Farm.onDemand(workers, w -> uneven())))).isEqualTo(ITEMS);
        assertThat(run(Pipeline.of(Farm.roundRobin(workers, w -> uneven())))).isEqualTo(ITEMS);
    }

    @Test
    void anUnorderedBroadcastGivesEveryAnswer() {
        assertThat(run(Pipeline.of(Farm.<Integer, Integer>broadcast(3, w -> Stage.map(item -> item * 3 + w))
                                .unordered()))
                        .stream()
                        .sorted())
                .isEqualTo(IntStream.range(0, ITEMS.size() * 3).boxed().toList());
    }

    @Test
    void endOfStreamFlushesStatefulStagesThroughFarms() {
        class Sum implements Stage<Integer, Integer> {
            int sum;

            @Override
            public void process(Integer item, Emitter<Integer> out) {
                sum += item;
            }

            @Override
            public void finish(Emitter<Integer> out) {
                out.emit(sum);
            }
        }
        Pipeline<Integer, String> pipeline = Pipeline.of(PipelineTest::uneven)
                .filter(item -> item % 2 == 0)
                .then(Farm.onDemand(4, w -> new Sum()).fuse(w -> new Sum()))
                .then(Sum::new)
                .map(sum -> "sum " + sum);
        assertThat(run(pipeline)).containsExactly("sum 999000");
    }

    @Test
    void statelessStepsShareTheThreadOfTheStageBefore() {
        Pipeline<Integer, Boolean> pipeline = Pipeline.<Integer, Thread>of(
                        () -> Stage.map(item -> Thread.currentThread()))
                .filter(thread -> thread.equals(Thread.currentThread()))
                .map(thread -> thread.equals(Thread.currentThread()));
        assertThat(run(pipeline)).hasSameSizeAs(ITEMS).containsOnly(true);
    }

    @Test
    void aFullPipelinePushesBackAndSaysWhenThereIsRoom() throws Exception {
        Semaphore gate = new Semaphore(0);
        CountDownLatch room = new CountDownLatch(1);
        Pipeline<Integer, Integer> pipeline =
                Pipeline.of(Farm.onDemand(2, w -> uneven())).then(PipelineTest::uneven);
        try (RunningPipeline<Integer> flow = pipeline.start("test", item -> gate.acquireUninterruptibly())) {
            int accepted = 0;
            while (accepted < 1000 && flow.offer(accepted, room::countDown)) {
                accepted++;
            }
            gate.release(1000);
            assertThat(accepted).isLessThan(40);
            room.await();
        }
    }

    @Test
    void aFailureReachesTheProducerAndClosesEveryStage() {
        IOException fault = new IOException("disk on fire");
        AtomicInteger closed = new AtomicInteger();
        class Passing implements Stage<Integer, Integer> {
            @Override
            public void process(Integer item, Emitter<Integer> out) {
                out.emit(item);
            }

            @Override
            public void close() {
                closed.incrementAndGet();
            }
        }
        Stage<Integer, Integer> failing = (item, out) -> {
            throw fault;
        };
        RunningPipeline<Integer> flow = Pipeline.of(Passing::new)
                .then(Farm.onDemand(3, w -> new Passing()).fuse(w -> failing))
                .then(Passing::new)
                .start("test", item -> {});
        assertThatThrownBy(() -> ITEMS.forEach(flow::put))
                .isInstanceOf(CancellationException.class)
                .hasCause(fault);
        assertThatThrownBy(flow.completion()::join).hasCause(fault);
        assertThat(closed).hasValue(5);
    }

    @Test
    void onlyAnOnDemandFarmOfThePipelineTakesMoreWorkers() {
        Farm<Integer, Integer> inTurn = Farm.roundRobin(2, w -> uneven());
        try (RunningPipeline<Integer> flow = Pipeline.of(inTurn).start("test", item -> {})) {
            assertThatThrownBy(() -> flow.addWorker(inTurn)).hasMessageContaining("only an on-demand farm");
            assertThatThrownBy(() -> flow.addWorker(Farm.onDemand(1, w -> uneven())))
                    .hasMessageContaining("not in this pipeline");
        }
    }

    @Test
    void nothingIsAcceptedAfterTheEnd() {
        try (RunningPipeline<Integer> flow = Pipeline.of(PipelineTest::uneven).start("test", item -> {})) {
            flow.end();
            assertThatThrownBy(() -> flow.put(1)).hasMessage("the stream has ended");
        }
    }

    @Test
    void aNewcomerDoesNotPassAProducerThatWasRefused() throws Exception {
        Semaphore gate = new Semaphore(0);
        Semaphore started = new Semaphore(0);
        Stage<Integer, Integer> gated = (item, out) -> {
            started.release();
            gate.acquire();
        };
        try (RunningPipeline<Integer> flow = Pipeline.of(() -> gated).start("test", item -> {})) {
            flow.put(0);
            started.acquire();
            IntStream.range(0, Dispatcher.QUEUED_PER_WORKER).forEach(flow::put);
            assertThat(flow.offer(5, () -> {})).isFalse();
            gate.release();
            started.acquire();
            assertThat(flow.offer(6, () -> {})).isFalse();
        }
    }
}
