package io.sluice.broker.internal.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.ReplyTo;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Somebody's rights and limits. */
public record User(
        String name,
        List<TopicPattern> mayPublish,
        List<TopicPattern> maySubscribe,
        boolean isAdmin,
        UserLimits limits) {
    /** In a right's pattern, stands for the user's name. */
    static final String OWN_NAME = "{user}";

    /** Whoever connects to a broker that has no users. */
    public static final User ANYONE = new User("", List.of(), List.of(), true);

    /** A connection that has not logged in, or a user that has been removed. */
    public static final User NOBODY = new User("", List.of(), List.of(), false);

    /** Owns the queues of bridges, so that they outlast the admins who made them. No other user's name has a space. */
    public static final User BRIDGES = new User("the bridges", List.of(), List.of(), true);

    public User(String name, List<TopicPattern> mayPublish, List<TopicPattern> maySubscribe, boolean isAdmin) {
        this(name, mayPublish, maySubscribe, isAdmin, UserLimits.NONE);
    }

    public User withLimits(UserLimits others) {
        return new User(name, mayPublish, maySubscribe, isAdmin, others);
    }

    /** With its name in place of {@link #OWN_NAME}. Throws {@link IllegalArgumentException} if that name could reach others' topics. */
    User resolved() {
        return new User(name, resolved(mayPublish), resolved(maySubscribe), isAdmin, limits);
    }

    /** Whether it may read and use all that the other may. */
    public boolean readsAllOf(User other) {
        return isAdmin
                || (!other.isAdmin
                        && other.maySubscribe.stream()
                                .allMatch(before -> maySubscribe.stream()
                                        .anyMatch(right -> right.covers(before)
                                                && SystemTopics.areNamedBy(right) == SystemTopics.areNamedBy(before))));
    }

    /** Why it may not publish on the topic in these bytes, or null. */
    public @Nullable SluiceException refusalToPublish(byte[] bytes, int at, int length) {
        if (isAdmin) {
            return null;
        }
        String topic = new String(bytes, at, length, UTF_8);
        // Nobody can foresee a temporary topic's name, and knowing it is what lets a service answer.
        return anyMatches(mayPublish, topic) || (!mayPublish.isEmpty() && ReplyTo.isTemporary(topic))
                ? null
                : forbidden("publish on " + topic);
    }

    /** A pattern that is wider than its rights is allowed, and gets only the events that it {@link #mayRead}. */
    public void checkSubscribe(String topicPattern) {
        if (!maySubscribeTo(topicPattern)) {
            throw forbidden("subscribe to " + topicPattern);
        }
    }

    public boolean maySubscribeTo(String topicPattern) {
        return isAdmin || maySubscribe.stream().anyMatch(TopicPattern.parse(topicPattern)::overlaps);
    }

    /** For one of the broker's own events, which only a right that names {@code $SYS} reaches. */
    public boolean mayReadSystem(String topic) {
        return isAdmin
                || maySubscribe.stream().anyMatch(right -> SystemTopics.areNamedBy(right) && right.matches(topic));
    }

    /** For an event that a client has published. */
    public boolean mayRead(String topic) {
        return isAdmin || anyMatches(maySubscribe, topic);
    }

    /** What has no owner is open to whoever may read all of it, since a member takes its events from the others. */
    public boolean mayUse(String owner, String topicPattern) {
        return isAdmin
                || (owner.isEmpty()
                        ? maySubscribe.stream().anyMatch(right -> right.covers(TopicPattern.parse(topicPattern)))
                        : owner.equals(name));
    }

    public void checkUse(String what, String owner, String topicPattern) {
        if (!mayUse(owner, topicPattern)) {
            throw forbidden(
                    owner.isEmpty()
                            ? "use " + what + ", which takes the right to subscribe to all of " + topicPattern
                            : "use " + what + ", which is another user's");
        }
    }

    public void checkDelete(String what, String owner) {
        checkOwns("delete " + what, owner);
    }

    public void checkOwns(String action, String owner) {
        if (!isAdmin && (owner.isEmpty() || !owner.equals(name))) {
            throw forbidden(action + ", which takes its owner or an admin");
        }
    }

    public SluiceException forbidden(String action) {
        return new SluiceException(Code.FORBIDDEN, false, "the user '" + name + "' may not " + action);
    }

    private List<TopicPattern> resolved(List<TopicPattern> patterns) {
        return patterns.stream().map(this::resolved).toList();
    }

    private TopicPattern resolved(TopicPattern pattern) {
        String written = pattern.toString();
        if (!written.contains(OWN_NAME)) {
            return pattern;
        }
        if (name.matches("\\$.*|.*[/+#].*")) {
            throw new IllegalArgumentException(
                    "with " + OWN_NAME + " in a right, the user's name has no /, + or #, and does not start with $");
        }
        return TopicPattern.parse(written.replace(OWN_NAME, name));
    }

    private static boolean anyMatches(List<TopicPattern> patterns, String topic) {
        for (TopicPattern pattern : patterns) {
            if (pattern.equals(TopicPattern.ALL) || pattern.matches(topic)) {
                return true;
            }
        }
        return false;
    }
}
