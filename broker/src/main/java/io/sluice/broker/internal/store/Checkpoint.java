package io.sluice.broker.internal.store;

import io.sluice.broker.internal.runtime.Folders;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A consistent copy of a store, whose files make a data folder. Its tables are hard links, so it takes room only as the
 * store moves on. For any thread.
 */
public final class Checkpoint implements Closeable {
    private final Path folder;
    private final SortedMap<String, Long> sizes = new TreeMap<>();

    /** Takes over the folder. */
    public Checkpoint(Path folder) throws IOException {
        this.folder = folder;
        try (Stream<Path> all = Files.walk(folder)) {
            for (Path file : all.filter(Files::isRegularFile).toList()) {
                sizes.put(folder.toUri().relativize(file.toUri()).getPath(), Files.size(file));
            }
        }
    }

    /** The size of each file, by a name such as {@code FORMAT} or {@code db/000012.sst}. */
    public SortedMap<String, Long> files() {
        return Collections.unmodifiableSortedMap(sizes);
    }

    /** Returns fewer bytes than {@code most} only at the file's end. */
    public byte[] read(String name, long offset, int most) throws IOException {
        Long size = sizes.get(name);
        if (size == null) {
            throw new NoSuchFileException(name);
        }
        try (RandomAccessFile file = new RandomAccessFile(folder.resolve(name).toFile(), "r")) {
            byte[] bytes = new byte[(int) Math.max(0, Math.min(most, size - offset))];
            file.seek(offset);
            file.readFully(bytes);
            return bytes;
        }
    }

    /** Equal in two checkpoints only if both link to one file that has not changed between them. */
    public Object identityOf(String name) throws IOException {
        BasicFileAttributes file = Files.readAttributes(folder.resolve(name), BasicFileAttributes.class);
        return Arrays.asList(name, file.fileKey(), file.size(), file.lastModifiedTime());
    }

    /** Deletes it. */
    @Override
    public void close() throws IOException {
        Folders.delete(folder);
    }
}
