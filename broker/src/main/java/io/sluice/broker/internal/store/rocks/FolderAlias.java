package io.sluice.broker.internal.store.rocks;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A path to a folder that RocksDB can use. Its JNI code encodes paths as modified UTF-8, which differs from the
 * system's encoding for an emoji, and for all but ASCII where that encoding is not UTF-8.
 */
record FolderAlias(Path path, Closeable resource) implements Closeable {
    private static final Path DESCRIPTORS = Path.of("/proc/self/fd");

    /** The folder is given by its real path. */
    static FolderAlias of(Path folder) throws IOException {
        String name = folder.toString();
        if (name.chars().anyMatch(c -> c > 127) && Files.isDirectory(DESCRIPTORS)) {
            return throughDescriptor(folder);
        }
        return name.codePoints().allMatch(Character::isBmpCodePoint)
                ? new FolderAlias(folder, () -> {})
                : throughLink(folder);
    }

    /** Works without /proc, but a kill leaves the link behind, and a cleaner of temporary files may delete it. */
    static FolderAlias throughLink(Path folder) throws IOException {
        Path parent = Files.createTempDirectory("sluice-data");
        Path link = Files.createSymbolicLink(parent.resolve("link"), folder);
        return new FolderAlias(link, () -> {
            Files.deleteIfExists(link);
            Files.deleteIfExists(parent);
        });
    }

    @Override
    public void close() throws IOException {
        resource.close();
    }

    /** Java does not tell a channel's descriptor, so this looks for the one that has appeared. */
    private static FolderAlias throughDescriptor(Path folder) throws IOException {
        Set<Path> before = descriptorsOf(folder);
        FileChannel channel = FileChannel.open(folder);
        try {
            Set<Path> opened = descriptorsOf(folder);
            opened.removeAll(before);
            if (opened.size() == 1) {
                return new FolderAlias(opened.iterator().next(), channel);
            }
        } catch (IOException e) {
            channel.close();
            throw e;
        }
        channel.close();
        return throughLink(folder);
    }

    private static Set<Path> descriptorsOf(Path folder) throws IOException {
        try (Stream<Path> descriptors = Files.list(DESCRIPTORS)) {
            return descriptors.filter(link -> pointsAt(link, folder)).collect(Collectors.toCollection(HashSet::new));
        }
    }

    private static boolean pointsAt(Path link, Path folder) {
        try {
            return Files.readSymbolicLink(link).equals(folder);
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }
}
