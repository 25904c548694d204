package io.sluice.mpi.internal.owner;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.mpi.internal.wire.Daemons;
import io.sluice.mpi.internal.wire.FrameSocket;
import io.sluice.mpi.internal.wire.JobFolder;
import io.sluice.mpi.internal.wire.RankCommand;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** One run of {@code mpirun}, from its start until none of its processes or files is left. */
public final class MpiJob {
    private static final Duration TIME_TO_END = Duration.ofMillis(1500);

    final int ranks;
    final RankCommand command;

    private final ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    private final Process mpirun;
    private final StderrTail stderrTail = new StderrTail();
    private final CompletableFuture<Void> errorsEnded = new CompletableFuture<>();

    /** Noted while mpirun lives, since its children cannot be found once it has been killed. */
    private final Set<ProcessHandle> localProcesses = ConcurrentHashMap.newKeySet();

    public MpiJob(Launch launch, String blueprint, int ranks) throws IOException {
        this.ranks = ranks;
        this.command = new RankCommand(JobFolder.create(), launch.timeout(), blueprint, RankCommand.BY_RANK);
        try {
            listener.bind(command.folder().socket());
            mpirun = launch.mpirun(ranks, command)
                    .redirectInput(new File("/dev/null"))
                    .start();
        } catch (IOException e) {
            cleanUp();
            throw e;
        }
        Daemons.start("sluice-mpirun-out", () -> readLines(mpirun.getInputStream(), System.err::println));
        Daemons.start("sluice-mpirun-err", () -> {
            readLines(mpirun.getErrorStream(), stderrTail::add);
            errorsEnded.complete(null);
        });
    }

    /** Waits for rank 0, or until the job is killed. */
    FrameSocket accept() throws IOException {
        try (listener) {
            return new FrameSocket(listener.accept());
        }
    }

    void noteProcesses() {
        mpirun.descendants().forEach(localProcesses::add);
    }

    /** For a job that has broken: gives mpirun a moment to end, and says what it said. */
    String causeOfEnd() {
        boolean ended = awaitEnd();
        errorsEnded.copy().completeOnTimeout(null, 200, TimeUnit.MILLISECONDS).join();
        String said = stderrTail.toString();
        return (ended ? "mpirun ended with status " + mpirun.exitValue() : "rank 0 has gone")
                + (said.isEmpty() ? "" : ": " + said);
    }

    /** Waits a moment for mpirun to end by itself. */
    boolean awaitEnd() {
        return awaitEnd(TIME_TO_END);
    }

    /** Says whether mpirun has ended. An interrupt does not cut the wait short, since a job must be cleaned up. */
    boolean awaitEnd(Duration patience) {
        boolean interrupted = Thread.interrupted();
        long deadline = System.nanoTime() + patience.toNanos();
        for (long left; mpirun.isAlive() && (left = deadline - System.nanoTime()) > 0; ) {
            try {
                mpirun.waitFor(left, TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return !mpirun.isAlive();
    }

    /** Asks mpirun first, since only it can reach a frozen rank on another host. */
    void kill() {
        noteProcesses();
        mpirun.toHandle().destroy();
        awaitEnd();
        noteProcesses();
        mpirun.toHandle().destroyForcibly();
        localProcesses.forEach(ProcessHandle::destroyForcibly);
        awaitEnd();
        cleanUp();
    }

    private void cleanUp() {
        try {
            listener.close();
        } catch (IOException e) {
            // Its file goes with the folder.
        }
        command.folder().delete();
    }

    private static void readLines(InputStream stream, Consumer<String> lines) {
        try (BufferedReader reader = new BufferedReader(new InputStreamReader(stream, UTF_8))) {
            reader.lines().forEach(lines);
        } catch (IOException | UncheckedIOException e) {
            // The process has ended, and the JVM has closed the pipe.
        }
    }
}
