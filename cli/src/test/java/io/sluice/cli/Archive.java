package io.sluice.cli;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** What {@code bin/build-archive} makes, unpacked outside the checkout. The tests share it, so none may change it. */
final class Archive {
    private static final Path TARGET = Path.of("target").toAbsolutePath();
    private static final Path BUILT = TARGET.resolve("archive-"
            + System.getProperty("sluice.run", UUID.randomUUID().toString()).replace(":", ""));

    private static Path home;

    private Archive() {}

    /** Has a space in its name. Its parent is a temporary folder that lasts as long as this JVM. */
    static synchronized Path home() throws Exception {
        if (home == null) {
            Path folder = Files.createTempDirectory("sluice-archive");
            Runtime.getRuntime().addShutdownHook(new Thread(() -> delete(folder.toFile())));
            // The first of a run's forks to come here builds it for them all.
            try (FileChannel lock = FileChannel.open(TARGET.resolve("archive.lock"), CREATE, WRITE)) {
                lock.lock();
                if (!Files.exists(BUILT)) {
                    succeed(
                            folder,
                            "rm -rf '%1$s'/archive-* && build-archive new && mv new '%2$s'".formatted(TARGET, BUILT));
                }
            }
            succeed(
                    folder,
                    "mkdir 'my apps' && tar -xzf '%s'/*.tar.gz --strip-components=1 -C 'my apps'".formatted(BUILT));
            home = folder.resolve("my apps");
        }
        return home;
    }

    private static void delete(File file) {
        File[] children = file.listFiles();
        for (File child : children == null ? new File[0] : children) {
            delete(child);
        }
        file.delete();
    }

    private static void succeed(Path folder, String line) throws Exception {
        Sluice.Result result = Sluice.run(folder, line);
        assertThat(result.status()).as("%s: %s", line, result.err()).isZero();
    }
}
