package io.sluice.broker.internal.store;

import io.sluice.rules.StateStore;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The states of rules, each under the id of its input queue. The store does not look inside them. */
public final class RuleStates {
    private final Database database;
    private final DiskQuota quota;

    public RuleStates(Database database, DiskQuota quota) {
        this.database = database;
        this.quota = quota;
    }

    /** It reads what has been committed, and writes to the current transaction. */
    public StateStore of(long queueId) {
        byte[] prefix = Keys.of(Keys.RULE_STATE, queueId);
        return new StateStore() {
            @Override
            public byte @Nullable [] get(byte[] key) {
                return database.get(prefixed(key));
            }

            @Override
            public void scan(byte[] from, byte[] end, Visitor visitor) {
                database.scan(
                        prefixed(from),
                        prefixed(end),
                        (key, value) -> visitor.visit(Arrays.copyOfRange(key, prefix.length, key.length), value));
            }

            @Override
            public void put(byte[] key, byte[] value) {
                database.transaction().batch.put(prefixed(key), value);
                quota.added((long) prefix.length + key.length + value.length);
            }

            @Override
            public void delete(byte[] key) {
                database.transaction().delete(prefixed(key));
                quota.deleted((long) prefix.length + key.length);
            }

            private byte[] prefixed(byte[] key) {
                return ByteBuffer.allocate(prefix.length + key.length)
                        .put(prefix)
                        .put(key)
                        .array();
            }
        };
    }
}
