package io.sluice.mpi.internal.rank;

import static java.util.Objects.requireNonNull;

import io.sluice.mpi.internal.wire.Blueprint;
import io.sluice.mpi.internal.wire.Frame;
import io.sluice.stream.Stage;
import io.sluice.stream.internal.FarmAccess;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/** Runs the rank's stage on a thread of its own, so that the rank goes on communicating however long the stage takes. */
final class Worker<I, O> {
    private final Blueprint<I, O> blueprint;
    private final int number;
    private final Consumer<Frame> up;
    private final BlockingQueue<Frame> tasks = new LinkedBlockingQueue<>();
    private final Semaphore credit = new Semaphore(Frame.CREDIT_BYTES);
    private final Thread thread = new Thread(this::run, "sluice-worker");
    private volatile boolean stopped;

    Worker(Blueprint<I, O> blueprint, int number, Consumer<Frame> up) {
        this.blueprint = blueprint;
        this.number = number;
        this.up = up;
    }

    void start() {
        thread.start();
    }

    void take(Frame frame) {
        if (frame.type == Frame.Type.CREDIT) {
            credit.release(ByteBuffer.wrap(frame.payload).getInt());
        } else {
            tasks.add(frame);
        }
    }

    boolean hasItemsWaiting() {
        return !tasks.isEmpty();
    }

    /** Interrupts the stage, and waits for it to close. */
    void stop(Duration patience) throws InterruptedException {
        stopped = true;
        thread.interrupt();
        thread.join(patience.toMillis());
    }

    private void run() {
        try {
            Stage<I, O> stage = FarmAccess.newStage(blueprint.factory().get(), number);
            try {
                up.accept(new Frame(
                        Frame.Type.HELLO,
                        number,
                        ManagementFactory.getRuntimeMXBean().getName()));
                while (runNext(stage)) {}
                stage.finish(this::emit);
            } finally {
                stage.close();
            }
            up.accept(new Frame(Frame.Type.DONE, number));
        } catch (Throwable e) {
            if (!stopped) {
                up.accept(failure(number, e instanceof CompletionException && e.getCause() != null ? e.getCause() : e));
            }
        }
    }

    static Frame failure(int worker, Throwable error) {
        StringWriter trace = new StringWriter();
        error.printStackTrace(new PrintWriter(trace));
        return new Frame(Frame.Type.FAILED, worker, trace.toString());
    }

    private boolean runNext(Stage<I, O> stage) throws Exception {
        Frame task = tasks.take();
        if (task.type == Frame.Type.END) {
            return false;
        }
        stage.process(blueprint.items().fromBytes(task.payload), this::emit);
        up.accept(new Frame(Frame.Type.DONE, number));
        return true;
    }

    private void emit(O result) {
        Frame frame = new Frame(
                Frame.Type.RESULT, number, blueprint.results().toBytes(requireNonNull(result, "a stage emitted null")));
        try {
            credit.acquire(frame.cost());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("the flow has stopped");
        }
        up.accept(frame);
    }
}
