package io.sluice.broker.internal.store;

import io.sluice.broker.internal.codec.RecordReader;
import io.sluice.broker.internal.codec.RecordWriter;

/**
 * What a queue is for.
 *
 * @param filter for last values, their key field
 * @param owner a user's name, or empty
 */
public record QueueDefinition(
        Kind kind, String name, String topicPattern, String filter, String owner, QueueAttributes attributes) {
    public enum Kind {
        /** A durable subscription, which has one consumer at a time. */
        DURABLE(1),
        /** A queue group, whose consumers share its events. */
        GROUP(2),
        /** Events that are retained for replay, by age or size. */
        HISTORY(3),
        /** The last event for each key: a compacted history. */
        LAST_VALUES(4),
        /** A deleted queue whose references are still being removed. */
        DELETED(5);

        private final int number;

        Kind(int number) {
            this.number = number;
        }

        /** Whether consumers take its events, as opposed to readers that only replay them. */
        public boolean isConsumed() {
            return this == DURABLE || this == GROUP;
        }
    }

    static final QueueDefinition DELETED = new QueueDefinition(Kind.DELETED, "", "", "", "", QueueAttributes.NONE);

    private static final Kind[] KINDS = Kind.values();

    public QueueDefinition withOwner(String user) {
        return new QueueDefinition(kind, name, topicPattern, filter, user, attributes);
    }

    QueueDefinition withAttributes(QueueAttributes others) {
        return new QueueDefinition(kind, name, topicPattern, filter, owner, others);
    }

    /** The owner and the attributes may be absent, as in format 1. */
    static QueueDefinition read(RecordReader value) {
        Kind kind = kindOf(value.intNumber());
        String name = value.text();
        String pattern = value.text();
        return new QueueDefinition(
                kind,
                name,
                // Most subscriptions have this pattern, so they share one string.
                pattern.equals("#") ? "#" : pattern,
                value.text(),
                value.hasMore() ? value.text().intern() : "",
                QueueAttributes.ofBits(value.hasMore() ? value.intNumber() : 0));
    }

    RecordWriter write() {
        return Keys.newValue(Keys.DEFINITION)
                .number(kind.number)
                .text(name)
                .text(topicPattern)
                .text(filter)
                .text(owner)
                .number(attributes.toBits());
    }

    private static Kind kindOf(int number) {
        for (Kind kind : KINDS) {
            if (kind.number == number) {
                return kind;
            }
        }
        throw new IllegalStateException("a stored queue is of the unknown kind " + number);
    }
}
