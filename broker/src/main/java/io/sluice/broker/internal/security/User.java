package io.sluice.broker.internal.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Somebody's rights. */
public record User(String name, List<TopicPattern> mayPublish, List<TopicPattern> maySubscribe, boolean isAdmin) {
    /** Whoever connects to a broker that has no users. */
    public static final User ANYONE = new User("", List.of(), List.of(), true);

    /** A connection that has not logged in, or a user that has been removed. */
    public static final User NOBODY = new User("", List.of(), List.of(), false);

    /** Why it may not publish on the topic in these bytes, or null. */
    public @Nullable SluiceException refusalToPublish(byte[] bytes, int at, int length) {
        if (isAdmin) {
            return null;
        }
        String topic = new String(bytes, at, length, UTF_8);
        return anyMatches(mayPublish, topic) ? null : forbidden("publish on " + topic);
    }

    /** A pattern that is wider than its rights is allowed, and gets only the events that it {@link #mayRead}. */
    public void checkSubscribe(String topicPattern) {
        if (!isAdmin && maySubscribe.stream().noneMatch(TopicPattern.parse(topicPattern)::overlaps)) {
            throw forbidden("subscribe to " + topicPattern);
        }
    }

    public boolean mayRead(EventBatch events, int event) {
        return isAdmin || mayRead(events.topic(event));
    }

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

    private static boolean anyMatches(List<TopicPattern> patterns, String topic) {
        for (TopicPattern pattern : patterns) {
            if (pattern.equals(TopicPattern.ALL) || pattern.matches(topic)) {
                return true;
            }
        }
        return false;
    }
}
