package io.sluice.cluster.internal;

import io.sluice.broker.internal.runtime.Folders;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Downloads a checkpoint from the leader, a chunk at a time. */
final class CheckpointCopy {
    private static final Pattern FILE_NAME = Pattern.compile("FORMAT|db/[\\w-]+(\\.\\w+)?");

    private CheckpointCopy() {}

    /** Leaves it synced in {@link NodeFolder#incoming}, and returns the voters. */
    static List<String> download(Peers peers, String self, String leader, NodeFolder folder, boolean hasLog)
            throws IOException {
        folder.cleanUp();
        RecordReader offer = new RecordReader(peers.call(
                leader,
                PeerService.LEND,
                new RecordWriter().text(self).flag(hasLog).toArray()));
        long id = offer.number();
        Supplier<RecordWriter> request = () -> new RecordWriter().text(self).number(id);
        List<String> members = PeerStatus.readList(offer);
        Map<String, Long> files = new LinkedHashMap<>();
        while (offer.hasMore()) {
            files.put(offer.text(), offer.number());
        }
        boolean isWhole = false;
        try {
            long total = files.values().stream().mapToLong(size -> size).sum();
            if (total > folder.freeBytes()) {
                throw new IOException("its " + total + " bytes do not fit on this disk");
            }
            Log.info("copying " + total + " bytes from the leader, " + leader);
            Path database = Files.createDirectories(folder.incoming().resolve("db"));
            for (Map.Entry<String, Long> file : files.entrySet()) {
                if (!FILE_NAME.matcher(file.getKey()).matches()) {
                    throw new IOException(
                            "it has a file that this release does not know, " + Log.oneLine(file.getKey()));
                }
                try (FileOutputStream out = new FileOutputStream(
                        folder.incoming().resolve(file.getKey()).toFile())) {
                    for (long at = 0; at < file.getValue(); at += CheckpointLender.CHUNK_BYTES) {
                        out.write(peers.call(
                                leader,
                                PeerService.READ,
                                request.get().text(file.getKey()).number(at).toArray()));
                    }
                    out.getFD().sync();
                }
            }
            Folders.sync(database);
            isWhole = true;
            return members;
        } finally {
            if (!isWhole) {
                folder.cleanUp();
            }
            giveBack(peers, leader, request.get());
        }
    }

    private static void giveBack(Peers peers, String leader, RecordWriter loan) {
        try {
            peers.call(leader, PeerService.GIVE_BACK, loan.toArray());
        } catch (IOException e) {
            // The loan then runs out by itself.
        }
    }
}
