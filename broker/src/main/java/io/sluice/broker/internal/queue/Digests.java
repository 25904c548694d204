package io.sluice.broker.internal.queue;

import io.sluice.core.internal.codec.RecordWriter;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.UUID;

/** Short keys for users' texts, for which nobody can find a collision. */
final class Digests {
    private Digests() {}

    /** The first 128 bits of SHA-256. They are stored for idempotency keys, and so must not change. */
    static UUID of(List<String> texts) {
        RecordWriter joined = new RecordWriter();
        texts.forEach(joined::text);
        try {
            ByteBuffer hash =
                    ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(joined.toArray()));
            return new UUID(hash.getLong(), hash.getLong());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }
}
