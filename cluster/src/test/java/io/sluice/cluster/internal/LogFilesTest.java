package io.sluice.cluster.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.StateMachineLogEntryProto;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.raftlog.segmented.LogSegment;
import org.apache.ratis.server.raftlog.segmented.LogSegmentPath;
import org.apache.ratis.server.raftlog.segmented.SegmentedRaftLogOutputStream;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.util.SizeInBytes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On files that Ratis's own classes write and read. */
class LogFilesTest {
    private static final SizeInBytes MAX_ENTRY = SizeInBytes.valueOf("4MB");

    @TempDir
    Path folder;

    private LogFiles log;

    @BeforeEach
    void writeLog() throws IOException {
        log = new LogFiles(folder);
        write("log_0-4", 0, 5);
        write("log_5-9", 5, 10);
        write("log_inprogress_10", 10, 13);
    }

    @Test
    void aSoundLogIsLeftAlone() throws IOException {
        assertThat(log.repair(3)).isNull();
        assertThat(List.of(entriesIn("log_0-4"), entriesIn("log_5-9"), entriesIn("log_inprogress_10")))
                .containsExactly(5, 5, 3);
    }

    @Test
    void aLastEntryThatIsTornAtAnyByteIsDropped() throws IOException {
        Path file = folder.resolve("log_inprogress_10");
        byte[] whole = Files.readAllBytes(file);
        for (int kept = whole.length - 200; kept < whole.length; kept += 7) {
            for (int zeros : new int[] {0, 4096}) {
                Files.write(file, Arrays.copyOf(Arrays.copyOf(whole, kept), kept + zeros));

                assertThat(log.repair(3)).isNull();
                assertThat(entriesIn("log_inprogress_10")).isEqualTo(2);
            }
        }
    }

    @Test
    void damageToAnyByteBeforeTheLastEntryIsNotTakenForATornOne() throws IOException {
        Path file = folder.resolve("log_inprogress_10");
        byte[] whole = Files.readAllBytes(file);
        for (int at = 8; at < 8 + (whole.length - 8) / 3 * 2; at++) {
            byte[] damaged = whole.clone();
            damaged[at] ^= 0x44;
            Files.write(file, damaged);

            assertThat(log.repair(3)).as("byte %d", at).isEqualTo("log_inprogress_10 has a bad entry");
            assertThat(file).hasBinaryContent(damaged);
        }
    }

    @Test
    void aMissingFileIsDamageUnlessTheStoreHasItsEntries() throws IOException {
        Files.delete(folder.resolve("log_5-9"));
        assertThat(log.repair(8)).isEqualTo("entries are missing before log_inprogress_10");

        assertThat(log.repair(9)).isNull();
        assertThat(folder.toFile().list()).containsExactly("log_inprogress_10");
        assertThat(log.repair(8)).isEqualTo("the log starts after the store's last entry");
    }

    @Test
    void aLogThatACheckpointHasOvertakenIsDeleted() throws IOException {
        assertThat(log.repair(13)).isNull();
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void onlyFilesBeyondTheLimitsAreDropped() throws IOException {
        assertThat(log.lastBeyond(1 << 20, 12)).isEqualTo(-1);
        assertThat(log.lastBeyond(1000, 12)).isEqualTo(4);
        assertThat(log.lastBeyond(1, 12)).isEqualTo(9);
        assertThat(log.lastBeyond(1 << 20, 200_005)).isEqualTo(4);
    }

    private void write(String name, int first, int end) throws IOException {
        try (SegmentedRaftLogOutputStream out = new SegmentedRaftLogOutputStream(
                folder.resolve(name).toFile(), false, 1 << 20, 4096, ByteBuffer.allocateDirect(4096))) {
            for (int index = first; index < end; index++) {
                out.write(LogEntryProto.newBuilder()
                        .setTerm(1)
                        .setIndex(index)
                        .setStateMachineLogEntry(StateMachineLogEntryProto.newBuilder()
                                .setLogData(ByteString.copyFromUtf8("x".repeat(250))))
                        .build());
            }
        }
    }

    private int entriesIn(String name) throws IOException {
        Path file = folder.resolve(name);
        return LogSegment.readSegmentFile(
                file.toFile(),
                LogSegmentPath.matchLogSegment(file).getStartEnd(),
                MAX_ENTRY,
                RaftServerConfigKeys.Log.CorruptionPolicy.EXCEPTION,
                null,
                entry -> {});
    }
}
