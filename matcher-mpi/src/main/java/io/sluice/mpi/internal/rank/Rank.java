package io.sluice.mpi.internal.rank;

import io.sluice.mpi.RankException;
import io.sluice.mpi.internal.wire.Blueprint;
import io.sluice.mpi.internal.wire.Daemons;
import io.sluice.mpi.internal.wire.Frame;
import io.sluice.mpi.internal.wire.FrameSocket;
import io.sluice.mpi.internal.wire.JobFolder;
import io.sluice.mpi.internal.wire.RankCommand;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.BitSet;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A rank's process: routes frames between the owner, the other ranks and its own worker. */
public final class Rank implements Exchange.Listener {
    /** MPI's own waits spin, so a rank polls, and sleeps the longer the longer nothing has happened. */
    private static final long MIN_SLEEP_NANOS = 100_000;

    private static final long MIN_SLEEP_NANOS_WITH_WORK_WAITING = 500_000;
    private static final long MAX_SLEEP_NANOS = 5_000_000;
    private static final int IDLE_TIME_PER_SLEEP = 2;

    /** The owner notices a frozen rank 0 well before the others give it up. */
    private static final int MISSED_HEARTBEATS = 3 * RankCommand.BEATS_PER_TIMEOUT;

    private static final Duration STOP_PATIENCE = Duration.ofSeconds(1);

    private final RankCommand command;
    private final Mpi mpi;
    private final Exchange exchange = new Exchange();
    private final int number;
    private final Worker<?, ?> worker;
    private final Exchange.Peer root;

    /** Only rank 0 has it. */
    private final @Nullable FrameSocket owner;

    private final Map<Integer, Exchange.Peer> spawned = new ConcurrentHashMap<>();
    private final BitSet heardFrom = new BitSet();
    private volatile boolean stopping;
    private int missedHeartbeats;

    private Rank(RankCommand command, @Nullable FrameSocket owner, Mpi mpi) throws IOException, ClassNotFoundException {
        this.command = command;
        this.mpi = mpi;
        Mpi.Group parent = mpi.parent();
        this.number = parent == null ? mpi.rank() : command.spawnedAs();
        this.root = new Exchange.Peer(parent == null ? mpi.world() : parent, 0);
        this.owner = owner;
        this.worker = new Worker<>(Blueprint.decode(command.blueprint()), number, this::up);
        exchange.listenTo(root.group());
    }

    public static void main(String[] arguments) throws Exception {
        // The owner passes standard output on, and keeps standard error to say why the job ended.
        PrintStream stderr = System.err;
        System.setErr(System.out);
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            stderr.println(error.getCause() == null ? error : error.getCause());
            Runtime.getRuntime().halt(1);
        });
        RankCommand command = RankCommand.parse(arguments);
        // Rank 0 watches the owner from before MPI starts, which waits for every rank and could wait for good.
        CompletableFuture<Rank> started = new CompletableFuture<>();
        boolean isFirst =
                command.spawnedAs() == RankCommand.BY_RANK && "0".equals(System.getenv("OMPI_COMM_WORLD_RANK"));
        FrameSocket owner = isFirst ? connect(command.folder()) : null;
        if (owner != null) {
            Daemons.start("sluice-owner", () -> readFrom(owner, command.folder(), started));
        }
        started.complete(new Rank(command, owner, Mpi.start()));
        started.join().run();
        Runtime.getRuntime().halt(0);
    }

    private static FrameSocket connect(JobFolder folder) throws IOException {
        try {
            return new FrameSocket(SocketChannel.open(folder.socket()));
        } catch (IOException e) {
            folder.delete();
            throw new RankException(
                    "rank 0 cannot reach the process that started it; a host file must list that process's host");
        }
    }

    private void run() throws IOException, InterruptedException {
        worker.start();

        long lastBusy = System.nanoTime();
        long lastBeat = lastBusy;
        while (!stopping || !exchange.hasSentAll()) {
            boolean busy = exchange.poll(this);
            long now = System.nanoTime();
            if (!stopping && now - lastBeat >= command.heartbeat().toNanos()) {
                lastBeat = now;
                beat();
            }
            if (busy) {
                lastBusy = now;
            }
            LockSupport.parkNanos(Math.max(
                    worker.hasItemsWaiting() ? MIN_SLEEP_NANOS_WITH_WORK_WAITING : MIN_SLEEP_NANOS,
                    Math.min(MAX_SLEEP_NANOS, (now - lastBusy) / IDLE_TIME_PER_SLEEP)));
        }
        worker.stop(STOP_PATIENCE);
        exchange.stopListening();
        mpi.finish();
    }

    private static void readFrom(FrameSocket owner, JobFolder folder, CompletableFuture<Rank> rank) {
        try {
            Frame frame;
            do {
                frame = owner.read();
                rank.join().down(frame);
            } while (frame.type != Frame.Type.STOP);
        } catch (IOException e) {
            ownerHasGone(folder);
        }
    }

    /** Any piece is a sign of life, since a heart-beat may wait behind a long frame. */
    @Override
    public void onPiece(int worker) {
        if (owner == null) {
            missedHeartbeats = 0;
        } else {
            heardFrom.set(worker);
        }
    }

    @Override
    public void onFrame(Frame frame) {
        if (frame.type == Frame.Type.HEARTBEAT) {
            return;
        }
        if (owner == null) {
            down(frame);
        } else {
            up(frame);
        }
    }

    private void beat() throws IOException {
        up(new Frame(Frame.Type.HEARTBEAT, number));
        if (owner != null) {
            heardFrom.stream().forEach(other -> up(new Frame(Frame.Type.HEARTBEAT, other)));
            heardFrom.clear();
            IntStream.range(1, mpi.size()).forEach(other -> down(new Frame(Frame.Type.HEARTBEAT, other)));
            spawned.keySet().forEach(other -> down(new Frame(Frame.Type.HEARTBEAT, other)));
        } else if (++missedHeartbeats > MISSED_HEARTBEATS) {
            throw new RankException("rank " + number + " has lost rank 0");
        }
    }

    private void up(Frame frame) {
        if (owner == null) {
            exchange.post(frame, root);
            return;
        }
        try {
            owner.write(frame);
        } catch (IOException e) {
            ownerHasGone(command.folder());
        }
    }

    private void down(Frame frame) {
        if (frame.type == Frame.Type.SPAWN) {
            Daemons.start("sluice-spawn", () -> spawn(frame.worker));
        } else if (frame.worker == Frame.ALL) {
            // Down a binary tree, so that no rank sends a broadcast more than twice.
            for (int child = 2 * number + 1; child <= 2 * number + 2 && child < mpi.size(); child++) {
                exchange.post(frame, new Exchange.Peer(mpi.world(), child));
            }
            spawned.values().forEach(peer -> exchange.post(frame, peer));
            take(frame);
        } else if (frame.worker == number) {
            take(frame);
        } else {
            exchange.post(frame, spawned.getOrDefault(frame.worker, new Exchange.Peer(mpi.world(), frame.worker)));
        }
    }

    private void take(Frame frame) {
        if (frame.type == Frame.Type.STOP) {
            stopping = true;
        } else {
            worker.take(frame);
        }
    }

    private void spawn(int added) {
        try {
            Mpi.Group group = mpi.spawn(new RankCommand(command.folder(), command.timeout(), command.blueprint(), added)
                    .words(ManagementFactory.getRuntimeMXBean().getInputArguments()));
            spawned.put(added, new Exchange.Peer(group, 0));
            exchange.listenTo(group);
        } catch (IOException e) {
            up(Worker.failure(added, e));
        }
    }

    /** A rank that ends without finishing MPI has mpirun end all the others. */
    private static void ownerHasGone(JobFolder folder) {
        folder.delete();
        Runtime.getRuntime().halt(1);
    }
}
