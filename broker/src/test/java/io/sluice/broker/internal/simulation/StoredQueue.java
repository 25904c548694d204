package io.sluice.broker.internal.simulation;

import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueIndex;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

/** A queue as the store has it. One that is deleted and made again under the same name is another queue. */
final class StoredQueue {
    static final String RETAINED_MESSAGES = "$retained-messages";

    static final String DEAD_LETTERS = "$retain:dead-letter/#";

    final long id;
    final String name;
    final QueueDefinition.Kind kind;
    final TreeMap<Long, Reference> references = new TreeMap<>();
    final List<Reference> everHeld = new ArrayList<>();

    /** Null once the queue is deleted. */
    QueueDefinition definition;

    /** The moment of the last change to the definition. */
    long definedAt;

    /** Below this offset, its events may have been sent. */
    long watermark;

    /** What it is still to get from the history, or null. */
    QueueIndex.Backfill backfill;

    StoredQueue(long id, QueueDefinition first) {
        this.id = id;
        this.name = first.name();
        this.kind = first.kind();
    }

    boolean isDeleted() {
        return definition == null;
    }

    boolean isGroup() {
        return kind == QueueDefinition.Kind.GROUP;
    }

    Selector selector() {
        return new Selector(
                definition.topicPattern(),
                kind.isConsumed() ? definition.filter() : "",
                definition.set() == null ? null : definition.set().name());
    }

    long bytes() {
        return references.values().stream()
                .mapToLong(reference -> reference.size)
                .sum();
    }

    /** Whether its present definition lets it take the event. */
    boolean mayTake(Content content) {
        if (isDeleted()) {
            return false;
        }
        if (name.equals(RETAINED_MESSAGES)) {
            return content.properties().retain() && !content.isTombstone();
        }
        if (name.equals(DEAD_LETTERS)) {
            return content.isDeadLetter();
        }
        boolean givesUp = isGroup() || definition.settings().maxTries() > 0;
        if (givesUp && content.isDeadLetter() && !definition.topicPattern().startsWith(Content.DEAD_LETTER_PREFIX)) {
            return false;
        }
        return selector().matches(content) && (kind != QueueDefinition.Kind.LAST_VALUES || keyOf(content) != null);
    }

    /** A session may skip a QoS 0 event, because the model cannot tell exactly when it is offline. */
    boolean mustTake(SentEvent event, SetModel sets) {
        Content content = event.content;
        return mayTake(content)
                && (definition.set() == null || sets.mustMatch(definition.set().name(), content, event.matchedSince()))
                && !(definition.attributes().dropsAtMostOnceWhileOffline()
                        && content.properties().qos() == 0);
    }

    /** For last values. */
    String keyOf(Content content) {
        return definition.filter().equals("$topic") ? content.topic() : content.key();
    }

    @Override
    public String toString() {
        return "'" + name + "'";
    }
}
