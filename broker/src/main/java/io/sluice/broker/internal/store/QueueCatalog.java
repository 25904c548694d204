package io.sluice.broker.internal.store;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;

/** The stored definitions of queues. */
public final class QueueCatalog {
    /** Makes the caller's kind of index. */
    public interface Factory<Q extends QueueIndex> {
        Q create(long id, QueueDefinition definition);
    }

    private final Database database;
    private final Offsets offsets;
    private long nextId = 1;

    public QueueCatalog(Database database, Offsets offsets) {
        this.database = database;
        this.offsets = offsets;
    }

    /** Reads every queue, once, at the start. The sink gets each before its totals are known. Returns them by ascending id. */
    public <Q extends QueueIndex> List<Q> load(Factory<Q> factory, Consumer<Q> sink) {
        List<Q> queues = new ArrayList<>();
        database.scan(Keys.of(Keys.DEFINITION), Keys.endOf(Keys.DEFINITION), (key, value) -> {
            Q queue = factory.create(Keys.number(key, 0), QueueDefinition.read(Keys.fields(value)));
            queue.load(null, offsets.next());
            nextId = queue.id + 1;
            queues.add(queue);
            sink.accept(queue);
            return true;
        });
        // Both scans are in the order of the ids, and only a queue that has been used has totals.
        Iterator<Q> inOrder = queues.iterator();
        database.scan(Keys.of(Keys.TOTALS), Keys.endOf(Keys.TOTALS), (key, value) -> {
            QueueIndex queue = inOrder.next();
            while (queue.id != Keys.number(key, 0)) {
                queue = inOrder.next();
            }
            queue.load(Keys.fields(value), offsets.next());
            return true;
        });
        return queues;
    }

    public <Q extends QueueIndex> Q create(Factory<Q> factory, QueueDefinition definition) {
        Q queue = factory.create(nextId++, definition);
        redefine(queue, definition);
        return queue;
    }

    /** One more than the highest id of a queue. */
    public long idLimit() {
        return nextId;
    }

    public void redefine(QueueIndex queue, QueueDefinition definition) {
        queue.define(database.transaction(), definition);
    }

    /** Marks the queue as deleted. It is gone once its references have been released. */
    public void delete(QueueIndex queue) {
        Transaction transaction = database.transaction();
        if (queue.kind() == QueueDefinition.Kind.LAST_VALUES) {
            transaction.batch.deleteRange(Keys.of(Keys.LAST_VALUE, queue.id), Keys.of(Keys.LAST_VALUE, queue.id + 1));
        }
        queue.define(transaction, QueueDefinition.DELETED);
        queue.setBackfill(transaction, null);
    }
}
