package io.sluice.client;

import io.sluice.client.internal.JsonObject;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A bridge, as the broker described it. Its counts run from when the broker started. */
public final class BridgeInfo {
    private final JsonObject json;

    BridgeInfo(JsonObject json) {
        this.json = json;
    }

    public String name() {
        return json.string("name", "");
    }

    /** Whether events come from the {@link #url}, as opposed to going there. */
    public boolean isPull() {
        return !json.get("from").isNull();
    }

    /** Without any login. */
    public String url() {
        return json.string(isPull() ? "from" : "to", "");
    }

    /** One of {@code connecting}, {@code running}, {@code paused} and {@code failing}. */
    public String state() {
        return json.string("state", "");
    }

    /** The events that it has dealt with, dead letters among them. */
    public long forwarded() {
        return json.number("forwarded");
    }

    /** The records from Kafka that it has dropped, since they had left this broker before. */
    public long looped() {
        return json.number("looped");
    }

    public long deadLetters() {
        return json.number("dead_letters");
    }

    /** The events that wait at the source. Empty while that cannot be asked. */
    public OptionalLong lag() {
        return json.get("lag").isNull() ? OptionalLong.empty() : OptionalLong.of(json.number("lag"));
    }

    /** Null if there has been none. It stays after the bridge has recovered. */
    public @Nullable String lastError() {
        return json.string("last_error");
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
