package io.sluice.cluster.internal;

import io.sluice.broker.internal.runtime.Log;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.jspecify.annotations.Nullable;

/** The files of the Raft log. Each call looks at the disk. */
record LogFiles(Path folder) {
    private static final Pattern SEGMENT = Pattern.compile("log_(?:inprogress_([0-9]+)|([0-9]+)-([0-9]+))");
    private static final int HEADER_BYTES = 8;
    private static final int CHECKSUM_BYTES = 4;

    /** Ratis keeps about 100 bytes of heap for each entry on disk. */
    private static final long MAX_KEPT_ENTRIES = 200_000;

    /** {@code last} is -1 for the file that is being written. */
    private record Segment(Path file, long first, long last) {}

    /** Whether Ratis has started here, and so may have voted. */
    boolean exists() {
        return Files.exists(votes());
    }

    /** The term, and whom this node voted for. Without it, the log counts as lost. */
    Path votes() {
        return folder.resolve("raft-meta");
    }

    /**
     * Makes the log one that Ratis starts from. It cuts off an entry that a crash left torn, which nobody was told of.
     *
     * @param applied the last entry that the store has
     * @return what else is wrong, or null. The log must then not be used, since it may have lost acknowledged entries.
     */
    @Nullable
    String repair(long applied) throws IOException {
        List<Segment> segments = segments();
        long next = segments.isEmpty() ? applied + 1 : segments.get(0).first;
        if (next > applied + 1) {
            return "the log starts after the store's last entry";
        }
        for (Segment segment : segments) {
            // Only a checkpoint can have filled a gap.
            if (segment.first != next && segment.first > applied + 1) {
                return "entries are missing before " + segment.file.getFileName();
            }
            long entries = countEntries(segment);
            next = segment.first + entries;
            if (entries < 0 || (segment.last >= 0 && next != segment.last + 1)) {
                return segment.file.getFileName() + " has a bad entry";
            }
        }
        // Ratis cannot append after a gap, so what the store has made needless goes.
        long end = next <= applied ? Long.MAX_VALUE : startOfLastRun(segments);
        for (Segment segment : segments) {
            if (segment.first < end) {
                Files.delete(segment.file);
            }
        }
        return null;
    }

    /** Applies every entry, committed or not. Only after {@link #repair}. */
    void applyTo(Replica replica) throws IOException {
        for (Segment segment : segments()) {
            byte[] bytes = Files.readAllBytes(segment.file);
            for (int at = HEADER_BYTES; at < bytes.length && bytes[at] != 0; at = (int) endOfEntry(bytes, at)) {
                LogEntryProto logged =
                        LogEntryProto.parseDelimitedFrom(new ByteArrayInputStream(bytes, at, bytes.length - at));
                if (logged.hasStateMachineLogEntry()) {
                    replica.apply(
                            logged.getTerm(),
                            logged.getIndex(),
                            Entry.read(logged.getStateMachineLogEntry()
                                    .getLogData()
                                    .toByteArray()));
                }
            }
        }
    }

    /** The last entry that may be dropped if about that many bytes are to be kept, or -1. */
    long lastBeyond(long keptBytes, long lastIndex) throws IOException {
        List<Segment> segments = segments();
        long bytes = 0;
        for (int i = segments.size() - 1; i >= 0; i--) {
            Segment segment = segments.get(i);
            if (segment.last >= 0 && (bytes >= keptBytes || lastIndex - segment.last >= MAX_KEPT_ENTRIES)) {
                return segment.last;
            }
            bytes += segment.file.toFile().length();
        }
        return -1;
    }

    private static long startOfLastRun(List<Segment> segments) {
        for (int i = segments.size() - 1; i > 0; i--) {
            if (segments.get(i - 1).last + 1 != segments.get(i).first) {
                return segments.get(i).first;
            }
        }
        return 0;
    }

    /** An entry is its length, its bytes and a checksum of both. Zeros follow the last. Returns -1 for damage. */
    private static long countEntries(Segment segment) throws IOException {
        byte[] bytes = Files.readAllBytes(segment.file);
        int used = bytes.length;
        while (used > 0 && bytes[used - 1] == 0) {
            used--;
        }
        long entries = 0;
        for (int at = HEADER_BYTES; at < used; entries++) {
            long end = endOfEntry(bytes, at);
            if (end > bytes.length || !hasChecksum(bytes, at, (int) end)) {
                if (segment.last >= 0 || end < used || hasEntryAfter(bytes, at, used)) {
                    return -1;
                }
                try (FileChannel file = FileChannel.open(segment.file, StandardOpenOption.WRITE)) {
                    file.truncate(at).force(true);
                }
                Log.warn("the last entry of the cluster's log is torn, as a crash leaves it; it is dropped");
                break;
            }
            at = (int) end;
        }
        return entries;
    }

    /** Damage to a length can make an entry seem to reach past the end, but then a whole one still ends the file. */
    private static boolean hasEntryAfter(byte[] bytes, int from, int used) {
        for (int at = from + 1; at < used; at++) {
            long end = endOfEntry(bytes, at);
            if (end >= used
                    && end <= Math.min(bytes.length, used + CHECKSUM_BYTES)
                    && hasChecksum(bytes, at, (int) end)) {
                return true;
            }
        }
        return false;
    }

    private static long endOfEntry(byte[] bytes, int start) {
        long length = 0;
        for (int at = start; at < Math.min(bytes.length, start + 5); at++) {
            length |= (bytes[at] & 0x7FL) << (7 * (at - start));
            if (bytes[at] >= 0) {
                return at + 1 + length + CHECKSUM_BYTES;
            }
        }
        return Long.MAX_VALUE;
    }

    private static boolean hasChecksum(byte[] bytes, int start, int end) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes, start, end - CHECKSUM_BYTES - start);
        return (int) checksum.getValue() == ByteBuffer.wrap(bytes).getInt(end - CHECKSUM_BYTES);
    }

    private List<Segment> segments() throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.<Segment>mapMulti((file, found) -> {
                        Matcher name = SEGMENT.matcher(file.getFileName().toString());
                        if (name.matches()) {
                            found.accept(
                                    name.group(1) != null
                                            ? new Segment(file, Long.parseLong(name.group(1)), -1)
                                            : new Segment(
                                                    file,
                                                    Long.parseLong(name.group(2)),
                                                    Long.parseLong(name.group(3))));
                        }
                    })
                    .sorted(Comparator.comparingLong(Segment::first))
                    .toList();
        }
    }
}
