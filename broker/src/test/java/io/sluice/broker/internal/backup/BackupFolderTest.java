package io.sluice.broker.internal.backup;

import static io.sluice.broker.internal.backup.ProgressListener.NONE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.runtime.Folders;
import io.sluice.broker.internal.store.Checkpoint;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.rocks.RocksStore;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** The commands' side: taking backups into a folder, and restoring them. */
class BackupFolderTest extends BackupFixture {
    private static final long EPOCH = 5_000_000;

    private int restores;

    /** A checkpoint of a store, in small pieces. */
    private class Source implements BackupSource {
        final Set<String> read = new LinkedHashSet<>();
        final List<Boolean> releases = new ArrayList<>();
        final @Nullable Checkpoint checkpoint;
        UnaryOperator<byte[]> wire = piece -> piece;

        Source(@Nullable RocksStore store) throws IOException {
            checkpoint = store == null ? null : store.checkpoint();
        }

        @Override
        public Manifest open() throws IOException {
            return new Manifest(
                    Instant.ofEpochMilli(nowMillis),
                    EPOCH,
                    checkpoint == null ? 0 : 1,
                    checkpoint == null
                            ? List.of()
                            : new FileLister().list(checkpoint, "").files());
        }

        @Override
        public byte[] read(String name, long offset) {
            read.add(name);
            try {
                return wire.apply(requireNonNull(checkpoint).read(name, offset, 16_000));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public void release(boolean isFinished) {
            releases.add(isFinished);
        }

        List<String> tablesRead() {
            return read.stream().filter(BackupFile::isTable).toList();
        }
    }

    @Test
    void aSecondBackupFetchesOnlyTheNewTable() throws IOException {
        RocksStore store = put(open("store"), 1);
        Manifest first = take(new Source(store));
        Source second = new Source(put(store, 2));
        take(second);
        assertThat(second.tablesRead()).hasSize(1).doesNotContain(table(first).name());
        assertThat(second.releases).containsExactly(true);
        assertThat(restoredSeeds()).containsExactly(1, 2);
    }

    @Test
    void anotherStoresTableOfTheSameNameAndSizeIsFetchedAndTheOldOnePruned() throws IOException {
        BackupFile old = table(take(new Source(put(open("one"), 1))));
        Manifest next = take(new Source(put(open("two"), 2)));
        assertThat(table(next).name()).isEqualTo(old.name());
        assertThat(table(next).bytes()).isEqualTo(old.bytes());
        assertThat(restoredSeeds()).containsExactly(2);
        assertThat(Folders.names(backup().resolve("files")))
                .hasSameElementsAs(next.files().stream().map(BackupFile::sha256).toList());
    }

    @Test
    void aRunThatBreaksAtAnyPieceLeavesThePreviousBackupAndTheNextGoesOnFromThere() throws IOException {
        Manifest previous = take(new Source(put(open("one"), 1)));
        RocksStore other = put(open("two"), 2);
        Source source = new Source(other);
        int[] piecesLeft = {0};
        source.wire = piece -> {
            if (piecesLeft[0]-- == 0) {
                throw new SluiceException(Code.DISCONNECTED, true, "lost");
            }
            return piece;
        };
        for (int pieces : List.of(0, 1, 2)) {
            piecesLeft[0] = pieces;
            assertThatThrownBy(() -> take(source)).hasMessage("lost");
            assertThat(Restore.check(backup(), NONE)).isEqualTo(previous);
            assertThat(backup().resolve("files/partial")).doesNotExist();
        }
        assertThat(source.releases).containsExactly(false, false, false);
        assertThat(restoredSeeds()).containsExactly(1);
        Source last = new Source(other);
        take(last);
        assertThat(last.tablesRead()).isEmpty();
        assertThat(restoredSeeds()).containsExactly(2);
    }

    @Test
    void aFileThatArrivesChangedOrShortIsRefusedAndAFirstRunThatFailedIsNoBackup() throws IOException {
        Source source = new Source(put(open("store"), 1));
        for (UnaryOperator<byte[]> wire :
                List.<UnaryOperator<byte[]>>of(piece -> new byte[piece.length], piece -> new byte[0])) {
            source.wire = wire;
            assertThatThrownBy(() -> take(source)).hasMessageContaining("FORMAT did not arrive as");
        }
        assertNotRestored("no finished backup");
    }

    @Test
    void aTableThatIsDamagedAtTheBrokerDoesNotReplaceTheBackup() throws IOException {
        RocksStore store = put(open("store"), 1);
        String name = table(take(new Source(store))).name();
        flipMiddleByte(temp.resolve("store").resolve(name));
        assertThatThrownBy(() -> take(new Source(store)))
                .hasMessage(name + " is damaged in the broker's data folder: block checksum mismatch");
        assertThat(restoredSeeds()).containsExactly(1);
    }

    @Test
    void aBrokerThatCameBackEmptyDoesNotReplaceTheBackup() throws IOException {
        take(new Source(put(open("store"), 1)));
        assertThatThrownBy(() -> take(new Source(null))).hasMessageContaining("the backup of another store");
        assertThat(restoredSeeds()).containsExactly(1);
    }

    @Test
    void aBrokerThatIsLostAfterTheLastFileCostsOnlyAWarning() throws IOException {
        Source source = new Source(put(open("store"), 1)) {
            @Override
            public void release(boolean isFinished) {
                throw new SluiceException(Code.DISCONNECTED, true, "lost");
            }
        };
        assertThat(Backup.take(source, backup(), NONE).warnings())
                .singleElement()
                .asString()
                .endsWith("lost");
        assertThat(restoredSeeds()).containsExactly(1);
    }

    @Test
    void damageToAnyFileIsRefusedWithItsName() throws IOException {
        Manifest manifest = take(new Source(put(open("store"), 1)));
        assertThat(manifest.files())
                .extracting(file -> file.name().replaceAll("[0-9]+", "N"))
                .contains("FORMAT", "db/N.sst", "db/CURRENT", "db/MANIFEST-N", "db/OPTIONS-N", "db/SYNCED");
        for (BackupFile file : manifest.files()) {
            Path stored = stored(file);
            byte[] sound = Files.readAllBytes(stored);
            Files.write(stored, Arrays.copyOf(sound, sound.length + 1));
            assertNotRestored(file.sha256(), file.name(), "should have " + sound.length);
            Files.delete(stored);
            assertNotRestored(file.sha256(), file.name(), "is missing");
            Files.write(stored, sound);
            if (sound.length > 0) {
                flipMiddleByte(stored);
                assertNotRestored(file.sha256(), file.name(), "does not match its checksum");
                Files.write(stored, sound);
            }
        }
        assertThat(restoredSeeds()).containsExactly(1);
    }

    @Test
    void everyCutAndEveryChangedByteOfTheManifestIsNoticed() throws IOException {
        Manifest manifest = new Manifest(Instant.EPOCH, 7, 1, List.of(new BackupFile("FORMAT", 9, "a".repeat(64))));
        byte[] sound = manifest.toBytes();
        assertThat(Manifest.parse(sound)).isEqualTo(manifest);
        for (int i = 0; i < sound.length; i++) {
            byte[] changed = sound.clone();
            changed[i] ^= 1;
            for (byte[] damaged : List.of(changed, Arrays.copyOf(sound, i))) {
                assertThatThrownBy(() -> Manifest.parse(damaged))
                        .hasMessageContaining("sluice-backup.txt does not match its checksum");
            }
        }
    }

    @Test
    void aManifestWithAGoodChecksumMustStillMakeSense() throws IOException {
        RocksStore store = put(open("store"), 1);
        String digest = take(new Source(store)).files().get(0).sha256();
        String text = Files.readString(backup().resolve(Manifest.NAME)).replaceFirst("sha256 .*\n", "");
        for (String name : List.of("../out", temp + "/out", "db/../../out", "db/..", "db\\..\\out", "LOCK")) {
            writeManifest(text.replace(" FORMAT", " " + name));
            assertNotRestored("'" + name + "' is no file of a data folder");
        }
        writeManifest(text.replace(digest, "../../store/FORMAT"));
        assertNotRestored("FORMAT has no valid size and SHA-256");
        writeManifest(text.replace(" db/CURRENT", " FORMAT"));
        assertNotRestored("named twice");
        writeManifest(text.replaceFirst("file .*\\.sst\n", ""));
        assertThatThrownBy(this::restoredSeeds).hasMessageContaining(".sst");
        writeManifest(text.replace("sluice backup 1", "sluice backup 2"));
        assertNotRestored("use a newer Sluice");
        assertThatThrownBy(() -> take(new Source(store))).hasMessageContaining("use a newer Sluice");
    }

    @Test
    void theNextBackupMendsWhatWasChangedOrDeletedButDoesNotReadTheRest() throws IOException {
        RocksStore store = put(open("store"), 1);
        Manifest first = take(new Source(store));
        Path table = stored(table(first));
        flipMiddleByte(table);
        Files.delete(stored(first.files().get(0)));
        take(new Source(store));
        flipMiddleByte(backup().resolve(Manifest.NAME));
        assertNotRestored("sluice-backup.txt does not match");
        take(new Source(store));
        assertThat(restoredSeeds()).containsExactly(1);

        // A disk's own decay leaves the time as it was.
        flipMiddleByte(table);
        Files.setLastModifiedTime(table, FileTime.fromMillis(0));
        take(new Source(store));
        assertNotRestored("does not match its checksum");
    }

    @Test
    void aFolderWithOtherThingsIsRefusedAndWhatIsPutBesideABackupStays() throws IOException {
        RocksStore store = put(open("store"), 1);
        Path notes = Files.writeString(Files.createDirectory(backup()).resolve("notes"), "mine");
        assertThatThrownBy(() -> take(new Source(store))).hasMessageContaining("other things, such as notes");
        assertThat(Folders.names(backup())).containsExactly("notes");
        Files.delete(notes);
        Files.createDirectory(backup().resolve("lost+found"));
        take(new Source(store));
        Path inside = Files.writeString(backup().resolve("files/notes"), "mine");
        Files.writeString(notes, "mine");
        take(new Source(store));
        assertThat(List.of(notes, inside)).allMatch(Files::exists);
    }

    @Test
    void aFolderThatIsBeingWrittenTakesNoOtherBackupOrRestore() throws IOException {
        RocksStore store = put(open("store"), 1);
        Source second = new Source(store);
        Backup.Result first = Backup.take(new Source(store), backup(), (done, total) -> {
            assertThatThrownBy(() -> take(second)).hasMessageContaining("another backup or restore");
            assertNotRestored("another backup or restore");
        });
        assertThat(first.fetchedBytes()).isPositive();
        assertThat(restoredSeeds()).containsExactly(1);
    }

    @Test
    void onlyTheOwnerCanReadABackupOrWhatIsRestored() throws IOException {
        take(new Source(put(open("store"), 1)));
        Restore.restore(backup(), temp.resolve("data"), NONE);
        try (Stream<Path> all = Files.walk(backup())) {
            for (Path path : Stream.concat(all, Stream.of(temp.resolve("data"), temp.resolve("data/db")))
                    .toList()) {
                assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
                        .as("%s", path)
                        .endsWith("------");
            }
        }
    }

    @Test
    void restoringRefusesAFolderThatHoldsAnything() throws IOException {
        RocksStore store = put(open("store"), 1);
        take(new Source(store));
        Path used = Files.createDirectory(temp.resolve("used"));
        Path file = Files.writeString(used.resolve("notes"), "mine");
        for (Path data : List.of(used, temp.resolve("store"), backup())) {
            assertThatThrownBy(() -> Restore.restore(backup(), data, NONE)).hasMessageContaining("is not empty");
        }
        assertThatThrownBy(() -> Restore.restore(backup(), file, NONE)).hasMessageContaining("is not a folder");
        assertThat(Folders.names(used)).containsExactly("notes");
        assertThat(seedsIn(store)).containsExactly(1);
    }

    @Test
    void noBrokerOpensWhatAKilledRestoreLeftAndAnotherRestoreFinishesIt() throws IOException {
        take(new Source(put(open("store"), 1)));
        Path data = Files.createDirectory(temp.resolve("data"));
        Path killed = temp.resolve("killed");
        Restore.restore(backup(), data, (done, total) -> {
            if (done == total && !Files.exists(killed)) {
                assertThatThrownBy(() -> Restore.restore(backup(), data, NONE)).isInstanceOf(IOException.class);
                copy(data, killed);
            }
        });
        assertThat(Folders.names(data)).containsExactly("FORMAT", "LOCK", "db");
        assertThatThrownBy(() -> open("killed")).hasMessageContaining("a restore into it has not finished");
        Restore.restore(backup(), killed, NONE);
        assertThat(seedsIn(open("killed"))).containsExactly(1);
    }

    @Test
    void theEpochIsAboveTheBrokersThoughTheClockIsBehindAndThatEpochStoredNothing() throws IOException {
        take(new Source(null));
        assertThat(restoredOffsets().epoch()).isGreaterThan(EPOCH);

        RocksStore store = open("store");
        Database database = database(store, new Offsets(this));
        database.transaction();
        assertThat(database.commit()).isNull();
        nowMillis = EPOCH + 1000;
        take(new Source(store));
        nowMillis = 1;
        assertThat(restoredOffsets().epoch()).isGreaterThan(EPOCH + 1000);
    }

    @Test
    void aRestoredStoreIsInNoCluster() throws IOException {
        byte[] position = {'C', 'P'};
        RocksStore store = put(open("store"), 1);
        store.write(new MutationBatch().put(position, new byte[] {1}));
        take(new Source(store));
        RocksStore restored = restored();
        assertThat(restored.get(position)).isNull();
        assertThat(seedsIn(restored)).containsExactly(1);
    }

    private Path backup() {
        // RocksDB is given paths in it, and needs an alias for such a name.
        return temp.resolve(UTF_8.name().equals(System.getProperty("sun.jnu.encoding")) ? "backup 📦" : "backup");
    }

    private Manifest take(Source source) throws IOException {
        return Backup.take(source, backup(), NONE).manifest();
    }

    private Path stored(BackupFile file) {
        return backup().resolve("files").resolve(file.sha256());
    }

    private static BackupFile table(Manifest manifest) {
        return manifest.files().stream()
                .filter(file -> BackupFile.isTable(file.name()))
                .findFirst()
                .orElseThrow();
    }

    private void writeManifest(String body) throws IOException {
        String digest = new Sha256().add(body.getBytes(UTF_8)).finish();
        Files.writeString(backup().resolve(Manifest.NAME), body + "sha256 " + digest + "\n");
    }

    private RocksStore restored() throws IOException {
        String name = "restored" + ++restores;
        Restore.restore(backup(), temp.resolve(name), NONE);
        return open(name);
    }

    private List<Integer> restoredSeeds() throws IOException {
        return seedsIn(restored());
    }

    private Offsets restoredOffsets() throws IOException {
        Offsets offsets = new Offsets(this);
        database(restored(), offsets);
        assertThat(offsets.next()).isOne();
        return offsets;
    }

    private void assertNotRestored(String... causes) {
        Path data = temp.resolve("refused");
        assertThatThrownBy(() -> Restore.restore(backup(), data, NONE)).hasMessageContainingAll(causes);
        assertThatThrownBy(() -> Restore.check(backup(), NONE)).hasMessageContainingAll(causes);
        assertThat(data).doesNotExist();
    }

    private static void copy(Path from, Path to) {
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.toList()) {
                Files.copy(file, to.resolve(from.relativize(file)));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
