package io.sluice.cli.internal.files;

import static java.util.Objects.requireNonNullElse;

import io.sluice.cli.internal.io.Failure;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file whose first line is a password, a token or a key. */
public final class SecretFile {
    private SecretFile() {}

    /** Throws {@link Failure} if it cannot be read. */
    public static String read(Path file) {
        try (BufferedReader lines = Files.newBufferedReader(file)) {
            return requireNonNullElse(lines.readLine(), "").replace("\uFEFF", "");
        } catch (IOException e) {
            throw Failure.onFile("read", file.toString(), e);
        }
    }
}
