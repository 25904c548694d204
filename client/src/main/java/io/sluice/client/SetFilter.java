package io.sluice.client;

import io.sluice.client.internal.JsonObject;
import io.sluice.client.internal.JsonText;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One filter of a stored set, to put there or as it was read. Immutable. */
public final class SetFilter {
    private final JsonObject json;

    SetFilter(JsonObject json) {
        this.json = json;
    }

    /** A filter for every topic, with no payload and no expiry. The id is yours, and is what a match reports. */
    public static SetFilter of(String id, String where) {
        Map<String, JsonText> members = new LinkedHashMap<>();
        members.put("id", JsonText.of(id));
        members.put("where", JsonText.of(where));
        return new SetFilter(new JsonObject(members));
    }

    public SetFilter withTopic(String topicPattern) {
        return new SetFilter(json.with("topic", JsonText.of(topicPattern)));
    }

    /**
     * Adds a small JSON value, such as an address, which a consumer can ask to get with the match.
     *
     * @throws IllegalArgumentException if it is not JSON
     */
    public SetFilter withPayload(String payload) {
        return new SetFilter(json.with("payload", JsonText.checked(payload, "the payload")));
    }

    public SetFilter expiringAt(Instant time) {
        return new SetFilter(json.with("expires", JsonText.of(time.toString())));
    }

    /** The age counts from when the broker gets the filter. */
    public SetFilter expiringAfter(Duration age) {
        return new SetFilter(json.with("expires", JsonText.of(age)));
    }

    public String id() {
        return json.string("id", "");
    }

    public String where() {
        return json.string("where", "");
    }

    public String topic() {
        return json.string("topic", "#");
    }

    /** As JSON, or null for none. */
    public @Nullable String payload() {
        return json.get("payload").isNull() ? null : json.get("payload").text();
    }

    /** Null if it does not expire, or has only been given an age. */
    public @Nullable Instant expires() {
        return json.get("expires").isString() ? json.get("expires").time() : null;
    }

    /** For a filter that was read from the broker, how often it has matched since the broker started. */
    public long matches() {
        return json.number("matches");
    }

    /** Without what only an answer has. */
    JsonObject definition() {
        return json.without("matches");
    }

    /** As the broker's route gives it. */
    public String toJson() {
        return json.toJson();
    }

    @Override
    public String toString() {
        return toJson();
    }
}
