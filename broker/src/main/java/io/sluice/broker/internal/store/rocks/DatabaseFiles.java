package io.sluice.broker.internal.store.rocks;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files in RocksDB's directory. Each call looks at the disk. */
record DatabaseFiles(Path directory) {
    private static final Pattern LOG_NAME = Pattern.compile("[0-9]{6,18}\\.log");

    static String logName(long number) {
        String digits = Long.toString(number);
        return "0".repeat(Math.max(0, 6 - digits.length())) + digits + ".log";
    }

    File log(long number) {
        return directory.resolve(logName(number)).toFile();
    }

    /** The end of each write-ahead log, oldest first. */
    List<LogPosition> logEnds() throws IOException {
        File[] files = directory.toFile().listFiles();
        if (files == null) {
            throw new IOException("its folder db cannot be listed");
        }
        List<LogPosition> ends = new ArrayList<>();
        for (File file : files) {
            String name = file.getName();
            if (LOG_NAME.matcher(name).matches()) {
                ends.add(new LogPosition(Long.parseLong(name, 0, name.indexOf('.'), 10), file.length()));
            }
        }
        Collections.sort(ends);
        return ends;
    }

    void syncLog(long number) throws IOException {
        try (FileChannel file = FileChannel.open(log(number).toPath(), StandardOpenOption.WRITE)) {
            file.force(true);
        }
    }

    /** Durably drops the rest of a log, from this position on. */
    void truncateLog(LogPosition end) throws IOException {
        try (FileChannel file = FileChannel.open(log(end.log()).toPath(), StandardOpenOption.WRITE)) {
            file.truncate(end.offset()).force(true);
        }
    }

    /** The size of the files whose names end like this. */
    long bytes(String suffix) {
        File[] files = directory.toFile().listFiles((parent, name) -> name.endsWith(suffix));
        return files == null ? 0 : Stream.of(files).mapToLong(File::length).sum();
    }

    /** The free space on the disk that holds the directory, or that will hold it. */
    long freeBytes() {
        File existing = directory.toFile().getAbsoluteFile();
        while (!existing.exists() && existing.getParentFile() != null) {
            existing = existing.getParentFile();
        }
        return existing.getUsableSpace();
    }
}
