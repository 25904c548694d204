package io.sluice.mpi.internal.owner;

import static java.util.Objects.requireNonNull;

import io.sluice.mpi.RankException;
import io.sluice.mpi.internal.wire.Blueprint;
import io.sluice.mpi.internal.wire.Daemons;
import io.sluice.mpi.internal.wire.Frame;
import io.sluice.mpi.internal.wire.FrameSocket;
import io.sluice.stream.Emitter;
import io.sluice.stream.internal.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The owner's end of the link to a farm's ranks: sorts their frames by worker, and notices when one is lost. */
public final class RankLink<I, O> implements Transport.Link<I, O> {
    /** Starting a JVM, perhaps over ssh, may take longer than a pause in one. */
    private static final Duration MIN_TIME_TO_START = Duration.ofSeconds(30);

    private static final class Remote {
        /** Bounded by the worker's credit. */
        final BlockingQueue<Frame> answers = new LinkedBlockingQueue<>();

        final AtomicInteger missedHeartbeats = new AtomicInteger();

        /** Completes with {@code PID@HOST}. */
        final CompletableFuture<String> ready = new CompletableFuture<>();

        int creditOwed;
    }

    private final MpiJob job;
    private final Blueprint<I, O> blueprint;
    private final List<Remote> remotes = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    private volatile @Nullable FrameSocket socket;
    private volatile boolean ranksLost;
    private volatile boolean closing;

    private RankLink(MpiJob job, Blueprint<I, O> blueprint) {
        this.job = job;
        this.blueprint = blueprint;
        remotes.addAll(Stream.generate(Remote::new).limit(job.ranks).toList());
    }

    /** Takes the job over. Failures go to {@code onFailure}, which must interrupt the threads that use the link. */
    public static <I, O> RankLink<I, O> open(MpiJob job, Blueprint<I, O> blueprint, Consumer<Throwable> onFailure)
            throws InterruptedException {
        RankLink<I, O> link = new RankLink<>(job, blueprint);
        CompletableFuture<?> unused = link.failure.thenAccept(onFailure);
        Daemons.start("sluice-mpi-read", link::read);
        Daemons.start("sluice-mpi-watch", link::watch);
        try {
            for (Remote remote : link.remotes) {
                link.awaitReady(remote);
            }
        } catch (InterruptedException e) {
            link.ranksLost = true;
            link.close();
            throw e;
        }
        return link;
    }

    @Override
    public void addWorker() throws InterruptedException {
        Remote added = new Remote();
        remotes.add(added);
        write(new Frame(Frame.Type.SPAWN, remotes.size() - 1));
        awaitReady(added);
    }

    @Override
    public void send(int worker, I item) {
        write(new Frame(Frame.Type.ITEM, worker, blueprint.items().toBytes(item)));
    }

    @Override
    public void sendToAll(I item) {
        send(Frame.ALL, item);
    }

    @Override
    public void sendEnd(int worker) {
        write(new Frame(Frame.Type.END, worker));
    }

    @Override
    public void receive(int worker, Emitter<O> results) throws InterruptedException {
        Remote remote = remotes.get(worker);
        for (Frame answer = remote.answers.take(); answer.type != Frame.Type.DONE; answer = remote.answers.take()) {
            remote.creditOwed += answer.cost();
            if (remote.creditOwed >= Frame.CREDIT_BYTES / 2) {
                write(new Frame(
                        Frame.Type.CREDIT,
                        worker,
                        ByteBuffer.allocate(Integer.BYTES)
                                .putInt(remote.creditOwed)
                                .array()));
                remote.creditOwed = 0;
            }
            results.emit(blueprint.results().fromBytes(answer.payload));
        }
    }

    @Override
    public void close() {
        closing = true;
        if (!ranksLost) {
            // On another thread, since a frozen rank 0 would block it, and an interrupt would close the socket.
            Daemons.start("sluice-mpi-stop", () -> write(new Frame(Frame.Type.STOP, Frame.ALL)));
            job.awaitEnd();
        }
        job.kill();
        try {
            if (socket != null) {
                socket.close();
            }
        } catch (IOException e) {
            // Nobody is at its other end.
        }
    }

    private void awaitReady(Remote remote) throws InterruptedException {
        try {
            remote.ready.get();
        } catch (ExecutionException e) {
            throw new AssertionError("a failure interrupts instead", e);
        }
        job.noteProcesses();
    }

    /** A socket that fails is the reading thread's to report. */
    private void write(Frame frame) {
        try {
            requireNonNull(socket).write(frame);
        } catch (IOException e) {
            ranksLost = true;
        }
    }

    private void read() {
        try {
            FrameSocket accepted = job.accept();
            socket = accepted;
            while (true) {
                sort(accepted.read());
            }
        } catch (IOException e) {
            lose(job::causeOfEnd);
        } catch (RuntimeException | Error e) {
            failure.complete(e);
        }
    }

    private void sort(Frame frame) {
        Remote remote = remotes.get(frame.worker);
        remote.missedHeartbeats.set(0);
        switch (frame.type) {
            case HELLO -> remote.ready.complete(frame.text());
            case RESULT, DONE -> remote.answers.add(frame);
            case FAILED -> {
                RankException thrown = new RankException(nameOf(frame.worker) + " failed: "
                        + frame.text().lines().findFirst().orElse(""));
                thrown.initCause(new RankException(frame.text()));
                failure.complete(thrown);
            }
            default -> {}
        }
    }

    /** Counts beats and not time, so that a pause in this process is not held against the ranks. */
    private void watch() {
        Duration timeout = job.command.timeout();
        Duration heartbeat = job.command.heartbeat();
        Duration timeToStart = Collections.max(List.of(MIN_TIME_TO_START, timeout));
        while (!closing && !ranksLost) {
            for (int worker = 0; worker < remotes.size(); worker++) {
                Remote remote = remotes.get(worker);
                Duration allowed = remote.ready.isDone() ? timeout : timeToStart;
                // When rank 0 stands still, so does every heart-beat. The others get one more, so that it is the one
                // named.
                if (remote.missedHeartbeats.incrementAndGet() > allowed.dividedBy(heartbeat) + (worker == 0 ? 0 : 1)) {
                    String cause = nameOf(worker)
                            + (remote.ready.isDone() ? " has been silent for " : " has not started within ")
                            + allowed.toMillis() / 1e3 + " s";
                    lose(() -> cause);
                }
            }
            if (job.awaitEnd(heartbeat)) {
                lose(job::causeOfEnd);
            }
        }
    }

    private void lose(Supplier<String> cause) {
        ranksLost = true;
        if (!closing) {
            failure.complete(new RankException(cause.get()));
        }
    }

    private String nameOf(int worker) {
        String process = remotes.get(worker).ready.getNow("");
        return "rank " + worker + (process.isEmpty() ? "" : " (process " + process.replace("@", " on ") + ")");
    }
}
