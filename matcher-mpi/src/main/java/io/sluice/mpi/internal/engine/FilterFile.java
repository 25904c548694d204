package io.sluice.mpi.internal.engine;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.agrona.collections.LongArrayList;

/**
 * Each filter's bytes under its id, in a temporary file. They are read only to remove, move or restore a filter, and
 * in the heap they would take the root nearly as much as the index that was divided to save it. Places come in a few
 * sizes and are used again, so the file needs no compacting.
 */
final class FilterFile implements AutoCloseable {
    private static final int MIN_PLACE_BYTES = 32;

    private final FileChannel file;
    private final Map<Integer, LongArrayList> freePlacesBySize = new HashMap<>();
    private long[] places = new long[0];
    private int[] lengths = new int[0];
    private long end;
    private int filters;

    /** On Unix the file loses its name at once, so not even a killed process leaves it behind. */
    FilterFile() {
        try {
            file = FileChannel.open(
                    Files.createTempFile("sluice-filters-", ""),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    void put(int id, byte[] bytes) {
        if (id >= places.length) {
            places = Arrays.copyOf(places, id + id / 2 + 1);
            lengths = Arrays.copyOf(lengths, places.length);
        }
        int size = placeBytes(bytes.length);
        LongArrayList free = freePlacesBySize.get(size);
        if (free == null || free.isEmpty()) {
            places[id] = end;
            end += size;
        } else {
            places[id] = free.removeAt(free.size() - 1);
        }
        lengths[id] = bytes.length;
        filters++;
        try {
            for (ByteBuffer left = ByteBuffer.wrap(bytes); left.hasRemaining(); ) {
                file.write(left, places[id] + left.position());
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    byte[] get(int id) {
        ByteBuffer bytes = ByteBuffer.allocate(lengths[id]);
        try {
            while (bytes.hasRemaining()) {
                if (file.read(bytes, places[id] + bytes.position()) < 0) {
                    throw new EOFException("it has been cut short");
                }
            }
        } catch (IOException e) {
            throw failure(e);
        }
        return bytes.array();
    }

    void remove(int id) {
        freePlacesBySize
                .computeIfAbsent(placeBytes(lengths[id]), size -> new LongArrayList())
                .addLong(places[id]);
        if (--filters == 0) {
            freePlacesBySize.clear();
            places = new long[0];
            lengths = new int[0];
            end = 0;
        }
    }

    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException e) {
            // Nothing in it is needed any more.
        }
    }

    /** Four sizes to each doubling. */
    private static int placeBytes(int length) {
        int step = Math.max(MIN_PLACE_BYTES, Integer.highestOneBit(length) / 4);
        return (length + step - 1) / step * step;
    }

    private static UncheckedIOException failure(IOException cause) {
        IOException failure = new IOException(
                "cannot keep the filters in a file in " + System.getProperty("java.io.tmpdir") + " (java.io.tmpdir): "
                        + cause,
                cause);
        return new UncheckedIOException(failure.getMessage(), failure);
    }
}
