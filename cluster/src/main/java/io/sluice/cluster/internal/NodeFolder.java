package io.sluice.cluster.internal;

import io.sluice.broker.internal.replication.Cluster;
import io.sluice.broker.internal.runtime.Folders;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The part of a data folder that only a node has: the file {@code NODE}, the Raft log, and a checkpoint on its way in. */
final class NodeFolder {
    /** @param members the voters when the node got its store, or none if it was not among them. The log overrides them. */
    record Identity(String node, UUID cluster, List<String> members) {}

    private final Path data;
    private final Path folder;

    NodeFolder(Path data) {
        this.data = data;
        this.folder = data.resolve(Cluster.FOLDER);
    }

    /** Null if the folder has been no node's. */
    @Nullable
    Identity identity() throws IOException {
        Path file = folder.resolve("NODE");
        if (!Files.exists(file)) {
            return null;
        }
        try {
            List<String> lines = Files.readAllLines(file);
            return new Identity(lines.get(0), UUID.fromString(lines.get(1)), lines.subList(2, lines.size()));
        } catch (IllegalArgumentException | IndexOutOfBoundsException | CharacterCodingException e) {
            throw new Refusal(file + " is damaged; empty the data folder, and the node will copy the cluster's data");
        }
    }

    void write(Identity identity) throws IOException {
        List<String> lines = new ArrayList<>(List.of(identity.node, identity.cluster.toString()));
        lines.addAll(identity.members);
        Path draft = Files.write(
                Files.createDirectories(folder).resolve("NODE.new"),
                lines,
                StandardOpenOption.CREATE,
                StandardOpenOption.TRUNCATE_EXISTING,
                StandardOpenOption.SYNC);
        Files.move(draft, folder.resolve("NODE"), StandardCopyOption.ATOMIC_MOVE);
        Folders.sync(folder);
        Folders.sync(data);
    }

    Path log() {
        return folder.resolve("log");
    }

    LogFiles logFiles(UUID cluster) {
        return new LogFiles(log().resolve(cluster.toString()).resolve("current"));
    }

    /** Stays empty. Ratis wants a folder even without a group. */
    Path noLog() {
        return folder.resolve("none");
    }

    Path incoming() {
        return folder.resolve("incoming");
    }

    long freeBytes() {
        return data.toFile().getUsableSpace();
    }

    /** Puts the checkpoint in {@link #incoming} in place of the store, which must be closed. */
    void swapIn() throws IOException {
        Files.move(data.resolve("db"), folder.resolve("old"), StandardCopyOption.ATOMIC_MOVE);
        Files.move(incoming().resolve("db"), data.resolve("db"), StandardCopyOption.ATOMIC_MOVE);
        Folders.sync(data);
        cleanUp();
    }

    /** Undoes a {@link #swapIn} that a crash has left halfway. */
    void restoreStore() throws IOException {
        if (Files.exists(folder.resolve("old")) && !Files.exists(data.resolve("db"))) {
            Files.move(folder.resolve("old"), data.resolve("db"), StandardCopyOption.ATOMIC_MOVE);
        }
    }

    void cleanUp() throws IOException {
        Folders.delete(folder.resolve("old"));
        Folders.delete(incoming());
    }
}
