package io.sluice.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.mpi.internal.example.Mandelbrot;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import mpi.MPI;
import mpi.MPIException;
import mpi.Request;
import mpi.Status;

/**
 * The Mandelbrot example as a plain MPI program. Rank 0 keeps every other rank a few rows ahead, and sleeps between polls
 * so that it leaves the cores to them. For each line of standard input it draws the image, and prints its hash.
 */
public final class HandWrittenLoop {
    private static final int ROWS_AHEAD = 4;
    private static final long SLEEP_NANOS = 100_000;
    private static final int STOP = -1;

    private HandWrittenLoop() {}

    public static void main(String[] arguments) throws MPIException, IOException {
        MPI.Init(arguments);
        if (MPI.COMM_WORLD.getRank() == 0) {
            BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            while (input.readLine() != null) {
                System.out.println(Arrays.deepHashCode(draw()));
            }
            for (int rank = 1; rank < MPI.COMM_WORLD.getSize(); rank++) {
                send(STOP, rank);
            }
        } else {
            IntBuffer row = MPI.newIntBuffer(1);
            while (await(MPI.COMM_WORLD.iRecv(row, 1, MPI.INT, 0, 0)) != null && row.get(0) != STOP) {
                MPI.COMM_WORLD.send(Mandelbrot.row(row.get(0)), Mandelbrot.SIZE, MPI.BYTE, 0, row.get(0));
            }
        }
        MPI.Finalize();
    }

    private static byte[][] draw() throws MPIException {
        byte[][] image = new byte[Mandelbrot.SIZE][Mandelbrot.SIZE];
        int workers = MPI.COMM_WORLD.getSize() - 1;
        int sent = 0;
        for (; sent < ROWS_AHEAD * workers; sent++) {
            send(sent, 1 + sent % workers);
        }
        ByteBuffer pixels = MPI.newByteBuffer(Mandelbrot.SIZE);
        for (int received = 0; received < image.length; received++) {
            Status status = await(MPI.COMM_WORLD.iRecv(pixels, Mandelbrot.SIZE, MPI.BYTE, MPI.ANY_SOURCE, MPI.ANY_TAG));
            if (sent < image.length) {
                send(sent++, status.getSource());
            }
            pixels.get(0, image[status.getTag()]);
        }
        return image;
    }

    private static void send(int row, int rank) throws MPIException {
        MPI.COMM_WORLD.send(new int[] {row}, 1, MPI.INT, rank, 0);
    }

    /** Sleeps longer once nothing has come for a while, or idle ranks would slow down whatever is measured in turn. */
    private static Status await(Request request) throws MPIException {
        Status status;
        for (int polls = 0; (status = request.testStatus()) == null; polls++) {
            LockSupport.parkNanos(polls < 1000 ? SLEEP_NANOS : 50 * SLEEP_NANOS);
        }
        return status;
    }
}
