package io.sluice.bench.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The heap of another JVM, as the sum of its live objects, which does not depend on its garbage collector. */
final class LiveHeap {
    private static final long STEP_MILLIS = 500;
    private static final int MAX_STEPS = 240;
    private static final double QUIET_SECONDS = 0.05;

    private LiveHeap() {}

    /** First waits for the process to come to rest, since an index that is being rebuilt is there twice. */
    static long bytesOf(ProcessHandle process) throws IOException {
        Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
        if (!Files.isExecutable(jcmd)) {
            throw new IOException("measuring a heap takes a JDK's jcmd, and there is no " + jcmd);
        }
        double before = Double.NEGATIVE_INFINITY;
        for (int step = 0; step < MAX_STEPS && Rounds.processorSeconds(process) - before > QUIET_SECONDS; step++) {
            before = Rounds.processorSeconds(process);
            Rounds.waitUntil(System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(STEP_MILLIS));
        }
        try (ChildProcess histogram =
                new ChildProcess(List.of(jcmd.toString(), Long.toString(process.pid()), "GC.class_histogram"))) {
            // The last line has the number of objects, and then their bytes.
            return Long.parseLong(histogram.awaitLine("Total ").strip().replaceFirst(".* ", ""));
        }
    }
}
