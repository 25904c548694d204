package io.sluice.bench.internal;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** A folder for brokers' data, which is deleted when it is closed. */
record ScratchFolder(Path path) implements AutoCloseable {
    /** In the working folder, since the temporary files may be in memory. */
    static ScratchFolder create() throws IOException {
        return new ScratchFolder(Files.createTempDirectory(Path.of(""), "sluice-bench-"));
    }

    @Override
    public void close() throws IOException {
        try (Stream<Path> files = Files.walk(path)) {
            files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        }
    }
}
