package io.sluice.client;

import io.sluice.client.internal.JsonObject;

/** A filter set, as it was when the broker was asked. */
public final class SetInfo {
    private final JsonObject json;

    SetInfo(JsonObject json) {
        this.json = json;
    }

    public String name() {
        return json.string("name", "");
    }

    /** Empty if the broker has no users. */
    public String owner() {
        return json.string("owner", "");
    }

    /** How many filters it has. */
    public long filters() {
        return json.number("filters");
    }

    /** How often its filters have matched since the broker started. */
    public long matches() {
        return json.number("matches");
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
