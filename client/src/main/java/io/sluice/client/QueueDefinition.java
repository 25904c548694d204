package io.sluice.client;

import io.sluice.client.internal.JsonObject;
import io.sluice.client.internal.JsonText;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;

/**
 * What a queue takes, and how it keeps and delivers that. What is not given has its default in a new queue, and stays as it
 * is in an update. Immutable. The broker checks the values.
 */
public final class QueueDefinition {
    /** What happens to an event for which the queue has no room. */
    public enum WhenFull {
        /** Its publisher is refused. */
        REFUSE,
        /** The queue's oldest events make room for it. */
        DROP_OLDEST
    }

    /** What an update can {@link #reset}. */
    public enum Setting {
        TOPIC,
        WHERE,
        SET,
        MAX_BACKLOG,
        WHEN_FULL,
        EXPIRE,
        ACK_TIMEOUT,
        RETRY,
        MAX_TRIES,
        POST,
        SECRET
    }

    private static final QueueDefinition EMPTY = new QueueDefinition(JsonObject.EMPTY);

    final JsonObject json;

    private QueueDefinition(JsonObject json) {
        this.json = json;
    }

    /** As a new queue, this is a group that takes every event from now on. */
    public static QueueDefinition empty() {
        return EMPTY;
    }

    public QueueDefinition topic(String topicPattern) {
        return with(Setting.TOPIC, JsonText.of(topicPattern));
    }

    /** A queue has a filter or a filter set. In an update, each replaces the other. */
    public QueueDefinition where(String filter) {
        return with(Setting.WHERE, JsonText.of(filter));
    }

    /** Takes an event once if any filter of this set matches it, with the ids of those that do. */
    public QueueDefinition set(String name) {
        return with(Setting.SET, JsonText.of(name));
    }

    /** Makes it a durable subscription, which has one consumer and keeps its order. Only for a new queue. */
    public QueueDefinition exclusive() {
        return new QueueDefinition(json.with("exclusive", new JsonText("true")));
    }

    /** Starts a new queue with all the history that the broker retains. */
    public QueueDefinition fromEarliest() {
        return from(JsonText.of("earliest"));
    }

    /** Starts a new queue with the history from this offset on. */
    public QueueDefinition fromOffset(long offset) {
        return from(JsonText.of(offset));
    }

    /** Starts a new queue with what was stored at or after this time. */
    public QueueDefinition fromTime(Instant time) {
        return from(JsonText.of(time.toString()));
    }

    public QueueDefinition maxBacklog(long bytes) {
        return with(Setting.MAX_BACKLOG, JsonText.of(bytes));
    }

    public QueueDefinition whenFull(WhenFull policy) {
        return with(Setting.WHEN_FULL, JsonText.of(policy == WhenFull.REFUSE ? "refuse" : "drop-oldest"));
    }

    /** Drops the events that have waited this long. */
    public QueueDefinition expire(Duration age) {
        return with(Setting.EXPIRE, JsonText.of(age));
    }

    /** How long a consumer has to answer an event, or to {@link Message#inProgress ask for more time}. */
    public QueueDefinition ackTimeout(Duration timeout) {
        return with(Setting.ACK_TIMEOUT, JsonText.of(timeout));
    }

    /** The pause after an event's first failure, which doubles with each further one up to the longest. */
    public QueueDefinition retry(Duration first, Duration longest) {
        return with(Setting.RETRY, JsonText.of(first.toMillis() + "ms.." + longest.toMillis() + "ms"));
    }

    /** The maximum deliveries: after this many failures, an event is a dead letter. */
    public QueueDefinition maxTries(int tries) {
        return with(Setting.MAX_TRIES, JsonText.of(tries));
    }

    /** Delivers the events to a webhook, on a host that the broker is allowed to post to. */
    public QueueDefinition post(URI url) {
        return with(Setting.POST, JsonText.of(url.toString()));
    }

    /** Signs the webhook's requests. The broker never shows it again. */
    public QueueDefinition secret(String secret) {
        return with(Setting.SECRET, JsonText.of(secret));
    }

    /** Gives a setting its default again. */
    public QueueDefinition reset(Setting setting) {
        return with(setting, JsonText.NULL);
    }

    private QueueDefinition from(JsonText start) {
        return new QueueDefinition(json.with("from", start));
    }

    private QueueDefinition with(Setting setting, JsonText value) {
        return new QueueDefinition(json.with(setting.name().toLowerCase(Locale.ROOT), value));
    }
}
