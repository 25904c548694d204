package io.sluice.broker.internal.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.HttpTransport;
import io.sluice.client.internal.JsonObject;
import io.sluice.client.internal.JsonText;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A checkpoint behind a broker's routes under {@code /backups}. */
final class HttpSource implements BackupSource {
    /** A broker that is short of memory refuses longer answers. */
    private static final int SHORT_READ_BYTES = 64 << 10;

    private final HttpTransport broker;
    private @Nullable String path;

    HttpSource(HttpTransport broker) {
        this.broker = broker;
    }

    @Override
    public Manifest open() throws IOException {
        JsonObject opened = new JsonText(new String(broker.call("POST", "/backups", null), UTF_8)).object();
        path = "/backups/" + HttpTransport.encode(opened.get("id").string());
        try {
            return new Manifest(
                    opened.get("time").time(),
                    opened.number("epoch"),
                    opened.number("store"),
                    broker.list(path + "/files", "files")
                            .map(file -> new BackupFile(
                                    file.string("name", ""), file.number("bytes"), file.string("sha256", "")))
                            .toList());
        } catch (IllegalArgumentException e) {
            throw new IOException("the broker's list of files is not valid: " + e.getMessage(), e);
        }
    }

    @Override
    public byte[] read(String name, long offset) {
        String target = path + "/files/" + name + "?offset=" + offset;
        try {
            return broker.get(target);
        } catch (SluiceException e) {
            if (e.code() != Code.LIMIT_REACHED) {
                throw e;
            }
            return broker.get(target + "&limit=" + SHORT_READ_BYTES);
        }
    }

    @Override
    public void release(boolean isFinished) {
        if (path != null) {
            byte[] unused = broker.call("DELETE", path + "?finished=" + isFinished, null);
        }
    }
}
