package io.sluice.broker.internal.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;

/**
 * What a backup consists of. docs/data-format.md has its text.
 *
 * @param time when the checkpoint was taken, by the broker's clock
 * @param epoch that of the broker which gave it
 * @param storeId the same for all backups of one store, and 0 if it had nothing
 * @param files none if that broker had stored nothing
 */
public record Manifest(Instant time, long epoch, long storeId, List<BackupFile> files) {
    static final String NAME = "sluice-backup.txt";

    private static final String HEADER = "sluice backup ";
    private static final String FORMAT = "1";
    private static final int CHECKSUM_LINE_LENGTH = checksumLine("").length();

    /** The manifest cannot be trusted. One that is only too new is not damaged. */
    static final class DamagedException extends IOException {
        private static final long serialVersionUID = 1;

        DamagedException(String cause) {
            super("the backup is damaged: " + NAME + " " + cause);
        }
    }

    public Manifest {
        files = List.copyOf(files);
        if (files.stream().map(BackupFile::name).distinct().count() < files.size()) {
            throw new IllegalArgumentException("a file is named twice");
        }
    }

    public long bytes() {
        return files.stream().mapToLong(BackupFile::bytes).sum();
    }

    static Manifest parse(byte[] stored) throws IOException {
        String text = new String(stored, ISO_8859_1);
        String body = text.substring(0, Math.max(0, text.length() - CHECKSUM_LINE_LENGTH));
        if (!text.equals(body + checksumLine(body))) {
            throw new DamagedException("does not match its checksum");
        }
        List<String> lines = body.lines().toList();
        try {
            String format = value(lines, 0, HEADER);
            if (!format.equals(FORMAT)) {
                throw new IOException("the backup has format " + format + ", and this release reads format " + FORMAT
                        + "; use a newer Sluice");
            }
            return new Manifest(
                    Instant.parse(value(lines, 1, "time ")),
                    Long.parseLong(value(lines, 2, "epoch ")),
                    Long.parseLong(value(lines, 3, "store ")),
                    lines.stream().skip(4).map(Manifest::parseFile).toList());
        } catch (IllegalArgumentException | DateTimeParseException e) {
            throw new DamagedException("is not valid: " + e.getMessage());
        }
    }

    byte[] toBytes() {
        StringBuilder body = new StringBuilder(
                HEADER + FORMAT + "\ntime " + time + "\nepoch " + epoch + "\nstore " + storeId + "\n");
        files.forEach(file -> body.append("file " + file.sha256() + " " + file.bytes() + " " + file.name() + "\n"));
        return (body + checksumLine(body.toString())).getBytes(ISO_8859_1);
    }

    private static String checksumLine(String body) {
        return "sha256 " + new Sha256().add(body.getBytes(ISO_8859_1)).finish() + "\n";
    }

    private static String value(List<String> lines, int index, String key) {
        if (index >= lines.size() || !lines.get(index).startsWith(key)) {
            throw new IllegalArgumentException("line " + (index + 1) + " does not start with '" + key + "'");
        }
        return lines.get(index).substring(key.length());
    }

    private static BackupFile parseFile(String line) {
        String[] words = line.split(" ", 4);
        if (words.length < 4 || !words[0].equals("file")) {
            throw new IllegalArgumentException("a line after the fourth describes no file");
        }
        return new BackupFile(words[3], Long.parseLong(words[2]), words[1]);
    }
}
