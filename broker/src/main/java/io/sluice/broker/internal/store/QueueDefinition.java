package io.sluice.broker.internal.store;

import static java.util.Objects.requireNonNullElse;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import org.jspecify.annotations.Nullable;

/**
 * What a queue is for.
 *
 * @param filter for last values, their key field
 * @param owner a user's name, or empty
 * @param set the filter set that feeds it in place of a filter, or null
 * @param rule the statement of the rule whose input it is, or null
 * @param maker for a queue that belongs to nobody: the user whose limits it counts against, or empty
 * @param target for a binding: the name of the queue that it feeds. Otherwise empty.
 */
public record QueueDefinition(
        Kind kind,
        String name,
        String topicPattern,
        String filter,
        String owner,
        QueueAttributes attributes,
        @Nullable SetName set,
        QueueSettings settings,
        @Nullable String rule,
        String maker,
        String target) {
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
        DELETED(5),
        /** One of the bindings of another queue. It holds no events. */
        BINDING(6);

        private final int number;

        Kind(int number) {
            this.number = number;
        }

        /** Whether consumers take its events, as opposed to readers that only replay them. */
        public boolean isConsumed() {
            return this == DURABLE || this == GROUP;
        }

        /** Whether clients make it, so that it has a filter and counts against the limits on subscriptions. */
        public boolean isSubscription() {
            return isConsumed() || this == BINDING;
        }
    }

    public static final String RULE_PREFIX = "$rule:";

    static final QueueDefinition DELETED = new QueueDefinition(Kind.DELETED, "", "", "", "", QueueAttributes.NONE);

    private static final Kind[] KINDS = Kind.values();

    public QueueDefinition(
            Kind kind, String name, String topicPattern, String filter, String owner, QueueAttributes attributes) {
        this(kind, name, topicPattern, filter, owner, attributes, null, QueueSettings.DEFAULT);
    }

    public QueueDefinition(
            Kind kind,
            String name,
            String topicPattern,
            String filter,
            String owner,
            QueueAttributes attributes,
            @Nullable SetName set,
            QueueSettings settings) {
        this(kind, name, topicPattern, filter, owner, attributes, set, settings, null, "", "");
    }

    /** The id by which match lists name the binding of that name. It must differ among a queue's bindings. */
    public static String bindingIdOf(String name) {
        return name.substring(name.lastIndexOf(':') + 1);
    }

    /** The same pattern and filter, as a binding of that queue. */
    public QueueDefinition asBindingOf(String queue) {
        return new QueueDefinition(
                Kind.BINDING, name, topicPattern, filter, owner, attributes, set, settings, rule, maker, queue);
    }

    public QueueDefinition madeBy(String user) {
        return new QueueDefinition(
                kind, name, topicPattern, filter, owner, attributes, set, settings, rule, user, target);
    }

    /** The user whose limits it counts against, or empty. */
    public String payer() {
        return owner.isEmpty() ? maker : owner;
    }

    /** The same queue as the input of the rule that has its name. Its own name gets a prefix that no client can use. */
    public QueueDefinition asInputOf(String statement) {
        return new QueueDefinition(
                kind,
                RULE_PREFIX + name,
                topicPattern,
                filter,
                owner,
                attributes,
                set,
                settings,
                statement,
                maker,
                target);
    }

    /** The name that its user gave it, or gave its rule. */
    public String givenName() {
        return rule == null ? name : name.substring(RULE_PREFIX.length());
    }

    public QueueDefinition withOwner(String user) {
        return new QueueDefinition(
                kind, name, topicPattern, filter, user, attributes, set, settings, rule, maker, target);
    }

    public QueueDefinition withSettings(QueueSettings others) {
        return new QueueDefinition(
                kind, name, topicPattern, filter, owner, attributes, set, others, rule, maker, target);
    }

    QueueDefinition withFilter(String other) {
        return new QueueDefinition(
                kind, name, topicPattern, other, owner, attributes, set, settings, rule, maker, target);
    }

    public QueueDefinition withAttributes(QueueAttributes others) {
        return new QueueDefinition(kind, name, topicPattern, filter, owner, others, set, settings, rule, maker, target);
    }

    /** The fields after the filter may be absent. */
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
                QueueAttributes.ofBits(value.hasMore() ? value.intNumber() : 0),
                value.hasMore() && value.flag() ? new SetName(value.text(), value.text()) : null,
                value.hasMore() ? QueueSettings.read(value) : QueueSettings.DEFAULT,
                value.hasMore() ? nullIfEmpty(value.text()) : null,
                value.hasMore() ? value.text() : "",
                value.hasMore() ? value.text() : "");
    }

    RecordWriter write() {
        RecordWriter out = Keys.newValue(Keys.DEFINITION)
                .number(kind.number)
                .text(name)
                .text(topicPattern)
                .text(filter)
                .text(owner)
                .number(attributes.toBits())
                .flag(set != null);
        if (set != null) {
            out.text(set.name()).text(set.owner());
        }
        if (rule != null || !maker.isEmpty() || !target.isEmpty()) {
            return settings.writeTo(out)
                    .text(requireNonNullElse(rule, ""))
                    .text(maker)
                    .text(target);
        }
        return settings.equals(QueueSettings.DEFAULT) ? out : settings.writeTo(out);
    }

    private static @Nullable String nullIfEmpty(String text) {
        return text.isEmpty() ? null : text;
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
