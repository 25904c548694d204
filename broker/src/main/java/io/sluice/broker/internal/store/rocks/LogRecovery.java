package io.sluice.broker.internal.store.rocks;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Checks the write-ahead logs before RocksDB replays them. A crash may break them anywhere after the last sync, and
 * they are then cut at the first break. A break before that point is damage. RocksDB cannot tell the two apart: one of
 * its modes refuses both, and the others drop what follows without a word.
 */
final class LogRecovery {
    private static final System.Logger LOG = System.getLogger("io.sluice.broker");

    private final DatabaseFiles files;
    private final boolean isFormat1;
    private final RocksDatabase.Tables tables;

    /** The ends of the logs that RocksDB will replay, oldest first. */
    private final List<LogPosition> logEnds;

    /** Where the unbroken run of writes ends, if anything follows it. */
    private @Nullable LogPosition firstBreak;

    private @Nullable LoggedWrite lastBeforeBreak;
    private @Nullable LoggedWrite lastAfterBreak;
    private boolean sawBlankSector;

    private LogRecovery(DatabaseFiles files, boolean isFormat1, RocksDatabase.Tables tables) throws IOException {
        this.files = files;
        this.isFormat1 = isFormat1;
        this.tables = tables;
        this.logEnds = files.logEnds().stream()
                .filter(end -> end.log() >= tables.firstNeededLog())
                .toList();
    }

    /** Leaves the logs unbroken and synced. If they are damaged, it throws and changes nothing. */
    static void run(DatabaseFiles files, int format, RocksDatabase.Tables tables) throws IOException {
        new LogRecovery(files, format == 1, tables).run();
    }

    /** Removes the write with this sequence number, in case it reached the log whole although it failed. */
    static void dropFailedWrite(DatabaseFiles files, long sequence) throws IOException {
        LogPosition newest = files.logEnds().stream()
                .filter(end -> end.offset() > 0)
                .reduce((older, newer) -> newer)
                .orElse(null);
        if (newest == null) {
            return;
        }
        try (LogReader reader = new LogReader(files, newest.log())) {
            for (LoggedWrite write = reader.next(); write != null; write = reader.next()) {
                if (write.sequence() == sequence && write.end().equals(newest)) {
                    files.truncateLog(write.start());
                }
            }
        }
    }

    private void run() throws IOException {
        for (LogPosition end : logEnds) {
            read(end);
        }
        if (firstBreak != null && wasSyncedPast(firstBreak)) {
            throw badWrite(firstBreak);
        }
        SyncMark mark = isFormat1 ? null : SyncMark.read(files);
        if (mark != null) {
            check(mark);
        } else if (files.logEnds().isEmpty()) {
            throw new DamageException("its write-ahead log, db/*.log, is missing");
        }
        cutAndSync();
    }

    private void read(LogPosition fileEnd) throws IOException {
        LogPosition expected = new LogPosition(fileEnd.log(), 0);
        try (LogReader reader = new LogReader(files, fileEnd.log())) {
            for (LoggedWrite write = reader.next(); write != null; write = reader.next()) {
                if (firstBreak == null) {
                    firstBreak = write.start().equals(expected) ? lostEndOfEarlierLog(write) : expected;
                }
                if (firstBreak == null) {
                    lastBeforeBreak = write;
                } else {
                    lastAfterBreak = write;
                }
                expected = write.end();
            }
            sawBlankSector |= reader.sawBlankSector();
        }
        if (firstBreak == null && !expected.equals(fileEnd)) {
            firstBreak = expected;
        }
    }

    /**
     * A power cut may take whole writes off the end of one log, and spare the next log. That shows as a gap in sequence
     * numbers. A restart may skip numbers too, but it syncs the earlier logs first.
     */
    private @Nullable LogPosition lostEndOfEarlierLog(LoggedWrite write) {
        LogPosition synced = write.synced();
        return lastBeforeBreak != null
                        && synced != null
                        && synced.log() < write.start().log()
                        && write.sequence() != lastBeforeBreak.nextSequence()
                ? lastBeforeBreak.end()
                : null;
    }

    /** Whether the writes behind a break, or the tables, show that the broken write had been synced. */
    private boolean wasSyncedPast(LogPosition broken) {
        if (lastAfterBreak == null) {
            return false;
        }
        // RocksDB syncs the logs before it moves their writes into a table.
        if (lastBeforeBreak != null && tables.lastSequence() >= lastBeforeBreak.nextSequence()) {
            return true;
        }
        LogPosition synced = lastAfterBreak.synced();
        return synced != null ? synced.isAfter(broken) : !(sawBlankSector && storedNoEventSinceBreak());
    }

    /**
     * Format 1 does not say what was synced. Its writes that store no event are nearly all acknowledgements, which it
     * did not wait to sync, and whose loss only repeats deliveries.
     */
    private boolean storedNoEventSinceBreak() {
        if (lastBeforeBreak == null || lastAfterBreak == null) {
            return false;
        }
        ByteBuffer before = lastBeforeBreak.format1NextOffset();
        return before != null && before.equals(lastAfterBreak.format1NextOffset());
    }

    private void check(SyncMark mark) throws DamageException {
        for (LogPosition synced : mark.logEnds()) {
            if (synced.log() < tables.firstNeededLog()) {
                continue;
            }
            LogPosition end = logEnds.stream()
                    .filter(found -> found.log() == synced.log())
                    .findAny()
                    .orElseThrow(() -> new DamageException(synced.file() + ", a write-ahead log, is missing"));
            if (isTornLastWrite(mark, synced)) {
                LOG.log(
                        System.Logger.Level.WARNING,
                        "the last write in the data folder''s {0} is torn, though the disk had reported it as synced;"
                                + " it is dropped",
                        synced.file());
            } else if (synced.isAfter(end)) {
                throw new DamageException(synced.file() + ", a write-ahead log, has " + end.offset() + " bytes, and "
                        + synced.offset() + " had been synced");
            } else if (firstBreak != null && synced.offset() > 0 && synced.isAfter(firstBreak)) {
                throw badWrite(firstBreak);
            }
        }
    }

    /** A disk with a volatile cache can tear a write that it has reported as synced. That is no reason not to start. */
    private boolean isTornLastWrite(SyncMark mark, LogPosition synced) {
        return firstBreak != null
                && lastAfterBreak == null
                && firstBreak.log() == synced.log()
                && synced.isAfter(firstBreak)
                && synced.offset() - firstBreak.offset() <= mark.lastWriteBytes()
                && mark.logEnds().stream().noneMatch(later -> later.isAfter(synced) && later.offset() > 0);
    }

    /** Each step leaves logs that the next start accepts, and cuts at the same place. */
    private void cutAndSync() throws IOException {
        List<LogPosition> keptEnds = logEnds.stream().map(this::keptEnd).toList();
        for (LogPosition end : keptEnds) {
            if (end.offset() > 0) {
                files.syncLog(end.log());
            }
        }
        if (firstBreak == null) {
            return;
        }
        if (lastAfterBreak != null) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "the data folder''s {0} has a gap at byte {1}, as a power cut leaves among writes that were not"
                            + " synced; the writes from there on are dropped",
                    firstBreak.file(),
                    Long.toString(firstBreak.offset()));
        }
        try (RandomAccessFile markFile = SyncMark.openFile(files)) {
            new SyncMark(keptEnds, 0).write(markFile);
            markFile.getFD().sync();
        }
        // Newest first, so that no write is ever left behind a break that can no longer be seen.
        for (int i = keptEnds.size() - 1; i >= 0; i--) {
            if (!keptEnds.get(i).equals(logEnds.get(i))) {
                files.truncateLog(keptEnds.get(i));
            }
        }
    }

    private LogPosition keptEnd(LogPosition end) {
        if (firstBreak == null || !end.isAfter(firstBreak)) {
            return end;
        }
        return end.log() == firstBreak.log() ? firstBreak : new LogPosition(end.log(), 0);
    }

    private DamageException badWrite(LogPosition at) {
        return new DamageException(at.file() + " has a bad write at byte " + at.offset()
                + (lastAfterBreak == null ? ", which had been synced" : ", and later writes follow it"));
    }
}
