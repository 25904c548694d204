package io.sluice.client;

import static java.util.Objects.requireNonNullElse;

import io.sluice.client.internal.JsonObject;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A live rule, as the broker described it. Its counts run from when it was made. */
public final class RuleInfo {
    private final JsonObject json;

    RuleInfo(JsonObject json) {
        this.json = json;
    }

    public String name() {
        return json.string("name", "");
    }

    /** The user whose rights it runs with. Empty if the broker had no users. */
    public String owner() {
        return json.string("owner", "");
    }

    public String statement() {
        return json.string("statement", "");
    }

    /** The events that it has taken. With a set, each match counts. */
    public long input() {
        return json.number("input");
    }

    /** The rows that it has published. */
    public long output() {
        return json.number("output");
    }

    /** The events that wait for it. */
    public long lag() {
        return json.number("lag");
    }

    /** How long the oldest of those has waited. */
    public Duration lagTime() {
        return requireNonNullElse(json.seconds("lag_seconds"), Duration.ZERO);
    }

    public long keys() {
        return json.number("keys");
    }

    /** The events that were older than its watermark, or had no time. Each became a dead letter. */
    public long late() {
        return json.number("late");
    }

    /** The other events, and the rows, that became dead letters. */
    public long failed() {
        return json.number("failed");
    }

    public long stateBytes() {
        return json.number("state_bytes");
    }

    /** Null before its first event. */
    public @Nullable Instant watermark() {
        String watermark = json.string("watermark");
        return watermark == null ? null : Instant.parse(watermark);
    }

    /** Whether it is still being given events from the history. */
    public boolean isBackfilling() {
        return json.flag("backfilling");
    }

    /** Whether its rows are being refused. {@link #lastFailure} says why. */
    public boolean isBlocked() {
        return json.flag("blocked");
    }

    /** Why it last made a dead letter or was refused, since the broker started, or null. */
    public @Nullable String lastFailure() {
        return json.string("last_failure");
    }

    /** All that the broker said, on one line. */
    public String toJson() {
        return json.toJson();
    }

    @Override
    public String toString() {
        return toJson();
    }
}
