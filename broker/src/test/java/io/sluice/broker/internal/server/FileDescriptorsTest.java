package io.sluice.broker.internal.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileDescriptorsTest {
    /** Uses up its descriptors, and only then does for the first time what a broker does. */
    static final class Starved {
        private static final List<FileInputStream> HELD = new ArrayList<>();

        private Starved() {}

        public static void main(String[] arguments) throws Exception {
            FileDescriptors.prepare().warnIfTooFewFor(Integer.parseInt(arguments[0]), 0);
            try {
                while (true) {
                    HELD.add(new FileInputStream("/dev/null"));
                }
            } catch (IOException full) {
                SecretKeyFactory.getInstance("PBKDF2WithHmacSHA512")
                        .generateSecret(
                                new PBEKeySpec(UUID.randomUUID().toString().toCharArray(), new byte[8], 1, 8));
                Class<?> fromAJar = Class.forName("org.rocksdb.Status");
                System.Logger log = System.getLogger("io.sluice.broker");
                log.log(System.Logger.Level.WARNING, "with {0} files, loaded {1}", HELD.size(), fromAJar.getName());
                log.log(System.Logger.Level.ERROR, "the cause", full);
            }
        }
    }

    private static String runStarved(int maxConnections) throws Exception {
        // Its own classes come first, so that no jar has been opened when it starts.
        String classPath = String.join(
                File.pathSeparator, "target/test-classes", "target/classes", System.getProperty("java.class.path"));
        Process process = new ProcessBuilder(
                        "sh",
                        "-c",
                        "ulimit -n 256; exec \"$@\"",
                        "sh",
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        classPath,
                        Starved.class.getName(),
                        Integer.toString(maxConnections))
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void loggingPasswordsAndJarsWorkWithNoDescriptorFree() throws Exception {
        assertThat(runStarved(10))
                .contains("loaded org.rocksdb.Status", "the cause", "FileNotFoundException")
                .doesNotContain("max-connections");
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void tooManyConnectionsForTheLimitGetAWarning() throws Exception {
        assertThat(runStarved(1000))
                .containsPattern(Pattern.compile("max-connections is 1000, but the limit of 256 .* ulimit -n"));
    }

    @ParameterizedTest
    @CsvSource({"256, 16, 180", "65536, 16, 64880", "16, 16, 1", "-1, 16, 2147483647", "9999999999, 16, 2147483647"})
    void someDescriptorsAreKeptInReserve(long limit, long open, int room) {
        assertThat(FileDescriptors.roomForConnections(limit, open)).isEqualTo(room);
    }
}
