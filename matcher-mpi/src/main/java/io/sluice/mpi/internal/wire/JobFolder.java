package io.sluice.mpi.internal.wire;

import java.io.File;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * A private folder for one job's socket and shared memory. A killed {@code mpirun} cleans nothing up, so the owner
 * deletes it, or rank 0 if the owner has died.
 */
public record JobFolder(Path path) {
    public static JobFolder create() throws IOException {
        Path memory = Path.of("/dev/shm");
        return new JobFolder(Files.createTempDirectory(
                Files.isWritable(memory) ? memory : Path.of(System.getProperty("java.io.tmpdir")), "sluice-mpi-"));
    }

    public UnixDomainSocketAddress socket() {
        return UnixDomainSocketAddress.of(path.resolve("socket"));
    }

    public void delete() {
        delete(path.toFile());
    }

    /** Passes over what it cannot delete, since {@code mpirun} may be at the same work. */
    private static void delete(File file) {
        File[] inside = Files.isSymbolicLink(file.toPath()) ? null : file.listFiles();
        if (inside != null) {
            Arrays.stream(inside).forEach(JobFolder::delete);
        }
        boolean unused = file.delete();
    }
}
