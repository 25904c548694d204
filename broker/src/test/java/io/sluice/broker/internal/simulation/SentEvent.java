package io.sluice.broker.internal.simulation;

import java.util.List;
import java.util.UUID;

/** An event that a client or the broker has published, and what the model knows of its fate. */
final class SentEvent {
    enum Answer {
        NONE,
        ACKNOWLEDGED,
        REFUSED
    }

    final Content content;

    /** The producer or connection within which its sequence number orders it. Null for what the broker publishes. */
    final Object stream;

    final long sequence;

    /** The moment, and the run of the broker, in which it was first sent. */
    final long sentAt;

    final int sentInRun;
    final long sentAtWallMillis;

    /** The events of its atomic batch, itself included, or none. */
    List<SentEvent> batch = List.of();

    /** The key of the session state that must be stored with it, or null. */
    String stateKey;

    /** For a result of a worker's step, that step. Otherwise null. */
    WorkerStep step;

    /** For a dead letter, the reference that died. For a redriven event, its dead letter. Otherwise null. */
    Reference origin;

    /** That of its batch, or null. */
    UUID idempotencyKey;

    boolean isResent;
    Answer answer = Answer.NONE;

    /** Null until it is stored, and again if that write is lost. It stays set after the event has been deleted. */
    StoredEvent stored;

    /** The last run in which anyone received it, or 0. */
    int deliveredInRun;

    SentEvent(Content content, Object stream, long sequence, long sentAt, int sentInRun, long sentAtWallMillis) {
        this.content = content;
        this.stream = stream;
        this.sequence = sequence;
        this.sentAt = sentAt;
        this.sentInRun = sentInRun;
        this.sentAtWallMillis = sentAtWallMillis;
    }

    /** The earliest moment at which it can have been matched. The model first hears of a dead letter when it is stored. */
    long matchedSince() {
        return origin != null ? origin.addedAt : sentAt;
    }

    boolean isRedriven() {
        return origin != null && !content.isDeadLetter();
    }

    @Override
    public String toString() {
        return "event " + content.headers().get(Content.ID_HEADER) + " on " + content.topic()
                + (stored == null ? "" : " at offset " + stored.offset);
    }
}
