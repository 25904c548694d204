package io.sluice.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.mpi.internal.example.Mandelbrot;
import io.sluice.stream.Pipeline;
import io.sluice.stream.RunningPipeline;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** Times the Mandelbrot example on the farm and as {@code HandWrittenLoop}, in turns, with both already running. */
public final class FarmComparison {
    private static final int WARM_UP = 3;
    private static final int MEASURED = 15;

    private FarmComparison() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int workers = arguments.length == 0 ? 2 : Integer.parseInt(arguments[0]);
        BlockingQueue<byte[]> rows = new LinkedBlockingQueue<>();
        Process loop = startLoop(workers);
        try (RunningPipeline<Integer> farm =
                        Pipeline.of(Mandelbrot.rows(workers)).start("farm", rows::add);
                BufferedReader hashes = loop.inputReader(UTF_8);
                Writer orders = loop.outputWriter(UTF_8)) {
            double[] farmSeconds = new double[MEASURED];
            double[] loopSeconds = new double[MEASURED];
            for (int round = -WARM_UP; round < MEASURED; round++) {
                long start = System.nanoTime();
                IntStream.range(0, Mandelbrot.SIZE).forEach(farm::put);
                byte[][] image = new byte[Mandelbrot.SIZE][];
                for (int row = 0; row < image.length; row++) {
                    image[row] = rows.take();
                }
                long middle = System.nanoTime();
                orders.append('\n').flush();
                String hash = hashes.readLine();
                farmSeconds[Math.max(0, round)] = (middle - start) / 1e9;
                loopSeconds[Math.max(0, round)] = (System.nanoTime() - middle) / 1e9;
                if (!Integer.toString(Arrays.deepHashCode(image)).equals(hash)) {
                    throw new IllegalStateException("the two drew different images");
                }
            }
            System.out.printf(
                    Locale.ROOT,
                    "%d workers: farm %.3f s, hand-written %.3f s, median ratio %.3f%n",
                    workers,
                    median(round -> farmSeconds[round]),
                    median(round -> loopSeconds[round]),
                    median(round -> farmSeconds[round] / loopSeconds[round]));
        } finally {
            if (!loop.waitFor(5, TimeUnit.SECONDS)) {
                loop.destroy();
            }
        }
    }

    private static Process startLoop(int workers) throws IOException {
        return new ProcessBuilder(
                        "mpirun",
                        "--allow-run-as-root",
                        "--oversubscribe",
                        "--bind-to",
                        "none",
                        "--mca",
                        "pml",
                        "ob1",
                        "--mca",
                        "btl",
                        "self,vader",
                        "--mca",
                        "oob_tcp_if_include",
                        "127.0.0.0/8",
                        "-np",
                        Integer.toString(workers + 1),
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        "io.sluice.peers.HandWrittenLoop")
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static double median(IntToDoubleFunction ofRound) {
        return IntStream.range(0, MEASURED).mapToDouble(ofRound).sorted().toArray()[MEASURED / 2];
    }
}
