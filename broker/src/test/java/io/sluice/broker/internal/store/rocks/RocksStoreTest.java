package io.sluice.broker.internal.store.rocks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.store.MutationBatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(30)
class RocksStoreTest extends RocksFixture {
    @Test
    void nothingIsCreatedBeforeItIsOpened() throws IOException {
        Path folder = temp.resolve("a/b");
        try (RocksStore store = new RocksStore(folder)) {
            assertThat(store.description()).isEqualTo("the data folder " + folder);
            assertThat(List.of(store.exists(), store.isOpen())).containsOnly(false);
            assertThat(store.usage().usedBytes()).isZero();
            assertThat(store.usage().freeBytes()).isPositive();
            assertThat(temp).isEmptyDirectory();
            store.open();
            assertThat(List.of(store.exists(), store.isOpen())).containsOnly(true);
            assertThat(folder.resolve("FORMAT")).hasContent("sluice 2");
        }
    }

    @Test
    void mutationsApplyInOrderInBothColumnFamilies() throws IOException {
        RocksStore store = open(temp);
        write(store, 0, 10);
        store.write(new MutationBatch());
        store.write(new MutationBatch()
                .deleteRange(key('E', 2), key('E', 8))
                .put(key('E', 5), new byte[0])
                .delete(key('E', 0))
                .deleteRange(key('B', 9), key('B', 3))
                .deleteRange(key('B', 4), key('E', 2)));
        store.close();
        store.open();

        assertThat(numbers(store, 'E')).containsExactly(5L, 8L, 9L);
        assertThat(numbers(store, 'B')).containsExactly(0L, 1L, 2L, 3L);
        assertThat(store.get(key('E', 5))).isEmpty();
        assertThat(store.get(key('E', 6))).isNull();
        List<byte[]> visited = new ArrayList<>();
        store.scan(key('E', 6), key('E', 99), (key, value) -> !visited.add(value));
        assertThat(visited).containsExactly(body(8, EVENT_BYTES));
    }

    @Test
    void format1OpensAndBecomesFormat2() throws IOException {
        Path folder = copy(Path.of("src/test/data/format-1"));
        List<Long> events = numbers(open(folder), 'E');
        assertThat(events).contains(1L, 10L, 11L);
        assertThat(folder.resolve("FORMAT")).hasContent("sluice 2");
        assertThat(numbers(open(copy(folder)), 'E')).isEqualTo(events);
    }

    @Test
    void aNewerFormatIsRefusedAndLeftAlone() throws IOException {
        Files.writeString(temp.resolve("FORMAT"), "sluice 3\n");
        assertThatThrownBy(() -> open(temp))
                .hasMessage("it has format 3, and this release reads formats 1 and 2; use a newer Sluice");
        assertThat(temp.toFile().list()).containsExactly("FORMAT");
    }

    @Test
    void aFileIsNotAFolder() throws IOException {
        assertRefused(Files.createFile(temp.resolve("file")), "it is not a folder");
    }

    @Test
    void aSecondStoreIsRefusedUntilTheFirstCloses() throws IOException {
        RocksStore first = open(temp);
        write(first, 0, 3);
        first.open();
        assertRefused(temp, "another broker is using it");
        first.close();
        assertThat(count(open(temp))).isEqualTo(3);
    }

    @Test
    void aCreationThatWasCutShortIsFinished() throws IOException {
        open(temp.resolve("running"));
        Path folder = copy(temp.resolve("running"));
        Files.delete(folder.resolve("FORMAT"));
        assertThat(count(open(folder))).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a table changed", "a table missing", "CURRENT missing", "FORMAT missing"})
    void damageOutsideTheLogsIsRefused(String damage) throws IOException {
        try (RocksStore store = open(temp)) {
            write(store, 0, 100);
        }
        Path table = files(temp, ".sst").get(1);
        byte[] bytes = Files.readAllBytes(table);
        bytes[bytes.length / 4] ^= 1;
        switch (damage) {
            case "a table changed" -> Files.write(table, bytes);
            case "a table missing" -> Files.delete(table);
            case "CURRENT missing" -> Files.delete(temp.resolve("db/CURRENT"));
            default -> Files.delete(temp.resolve("FORMAT"));
        }
        assertRefused(temp, "it is damaged");
    }

    @ParameterizedTest
    @ValueSource(strings = {"data \uD83D\uDE00", "Zürich", "a;b=c {%s} 'd'\n"})
    void anyCharacterMayBeInThePath(String name) throws IOException {
        Path folder = temp.resolve(name).resolve("data");
        try (RocksStore store = open(folder)) {
            writeSynced(store, 0, 3);
        }
        assertThat(count(open(folder))).isEqualTo(3);
        assertThat(temp.toFile().list()).containsExactly(name);
        assertThat(files(folder, ".sst")).isNotEmpty();
    }

    @Test
    void aLinkServesAsAnAliasAndIsRemoved() throws IOException {
        Path link;
        try (FolderAlias alias = FolderAlias.throughLink(temp)) {
            link = alias.path();
            Files.createFile(link.resolve("file"));
        }
        assertThat(temp.resolve("file")).exists();
        assertThat(link.getParent()).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(strings = {"no restart", "a restart before the deletes", "a restart after them", "a kill after them"})
    void oneCompactionGivesBackTheRoomOfDeletedKeys(String restart) throws Exception {
        Path folder = temp.resolve("data");
        RocksStore store = open(folder);
        write(store, 0, 5000);
        if (restart.equals("a restart before the deletes")) {
            store.close();
            store.open();
        }
        delete(store, 0, 5000);
        if (restart.equals("a restart after them")) {
            store.close();
            store.open();
        } else if (restart.equals("a kill after them")) {
            folder = copy(folder);
            store = open(folder);
        }
        assertThat(store.startCompaction()).isTrue();
        DatabaseFiles files = new DatabaseFiles(folder.resolve("db"));
        while (files.bytes(".sst") + files.bytes(".log") > 0) {
            Thread.sleep(5);
        }
        assertThat(count(store)).isZero();
    }
}
