package io.sluice.mpi.internal.example;

import io.sluice.mpi.Ranks;
import io.sluice.mpi.Serializer;
import io.sluice.stream.Farm;
import io.sluice.stream.Pipeline;
import io.sluice.stream.RunningPipeline;
import io.sluice.stream.Stage;
import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;

/** Draws the Mandelbrot set, with its rows farmed out to ranks: {@code Mandelbrot RANKS FILE.png}. */
public final class Mandelbrot {
    public static final int SIZE = 1000;

    private static final int ITERATIONS = 5000;

    private Mandelbrot() {}

    public static void main(String[] arguments) throws IOException {
        if (arguments.length != 2 || !arguments[0].matches("[1-9][0-9]?")) {
            System.err.println("usage: Mandelbrot RANKS FILE.png");
            System.exit(2);
        }
        BufferedImage image = new BufferedImage(SIZE, SIZE, BufferedImage.TYPE_BYTE_GRAY);
        AtomicInteger nextRow = new AtomicInteger();
        try (RunningPipeline<Integer> flow = Pipeline.of(rows(Integer.parseInt(arguments[0])))
                .start(
                        "mandelbrot",
                        pixels -> image.getRaster().setDataElements(0, nextRow.getAndIncrement(), SIZE, 1, pixels))) {
            IntStream.range(0, SIZE).forEach(flow::put);
            flow.end();
            flow.completion().join();
        }
        ImageIO.write(image, "png", new File(arguments[1]));
    }

    /** On demand, since a row through the set takes a thousand times as long as one beside it. */
    public static Farm<Integer, byte[]> rows(int ranks) {
        return Ranks.onThisHost()
                .place(
                        () -> Farm.onDemand(ranks, worker -> Stage.map(Mandelbrot::row)),
                        Serializer.integers(),
                        Serializer.bytes());
    }

    public static byte[] row(int row) {
        byte[] pixels = new byte[SIZE];
        for (int column = 0; column < SIZE; column++) {
            int steps = stepsToEscape(-2.125 + 3.0 * column / SIZE, -1.5 + 3.0 * row / SIZE);
            pixels[column] = (byte) (steps == ITERATIONS ? 0 : Math.min(255, 8 * steps));
        }
        return pixels;
    }

    private static int stepsToEscape(double real, double imaginary) {
        double x = 0;
        double y = 0;
        int steps = 0;
        for (; steps < ITERATIONS && x * x + y * y <= 4; steps++) {
            double nextX = x * x - y * y + real;
            y = 2 * x * y + imaginary;
            x = nextX;
        }
        return steps;
    }
}
