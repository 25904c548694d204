package io.sluice.client;

import io.sluice.client.internal.JsonObject;
import io.sluice.client.internal.JsonText;

/** Where a bridge takes events from or to, and which. Immutable. The broker checks the values. */
public final class BridgeDefinition {
    final JsonObject json;

    private BridgeDefinition(JsonObject json) {
        this.json = json;
    }

    /** Pulls from {@code sluice://HOST:PORT/PATTERN}, with {@code %23} for {@code #}, or from {@code kafka://HOST:PORT/TOPIC}. */
    public static BridgeDefinition from(String url) {
        return new BridgeDefinition(JsonObject.EMPTY).with("from", url);
    }

    /** Pushes to {@code sluice://HOST:PORT} or {@code kafka://HOST:PORT/TOPIC}. */
    public static BridgeDefinition to(String url) {
        return new BridgeDefinition(JsonObject.EMPTY).with("to", url);
    }

    /** Gives the events that are pulled this topic, in place of their own. */
    public BridgeDefinition into(String topic) {
        return with("into", topic);
    }

    /** Pushes only the events whose topics fit. */
    public BridgeDefinition topic(String topicPattern) {
        return with("topic", topicPattern);
    }

    public BridgeDefinition where(String filter) {
        return with("where", filter);
    }

    /** Takes the events that match a filter set of the source's. */
    public BridgeDefinition set(String name) {
        return with("set", name);
    }

    /** Adds a setting of the client for the other end, such as a login. The broker never shows it again. */
    public BridgeDefinition setting(String key, String value) {
        JsonObject settings = json.get("settings").isNull()
                ? JsonObject.EMPTY
                : json.get("settings").object();
        return new BridgeDefinition(json.with(
                "settings", JsonText.of(settings.with(key, JsonText.of(value)).members())));
    }

    private BridgeDefinition with(String key, String value) {
        return new BridgeDefinition(json.with(key, JsonText.of(value)));
    }
}
