package io.sluice.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.internal.FrameReader;
import io.sluice.client.internal.JsonObject;
import io.sluice.client.internal.JsonText;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The filters of a set that an event matched. */
public final class Matches {
    static final Matches NONE = new Matches(List.of(), Map.of());

    private final List<String> ids;
    private final Map<String, String> payloads;

    private Matches(List<String> ids, Map<String, String> payloads) {
        this.ids = Collections.unmodifiableList(ids);
        this.payloads = Collections.unmodifiableMap(payloads);
    }

    /** In no particular order. */
    public List<String> ids() {
        return ids;
    }

    /** By id, the JSON payloads of those that have one. */
    public Map<String, String> payloads() {
        return payloads;
    }

    @Override
    public String toString() {
        return ids.toString();
    }

    /** Reads those of an envelope, or of a route's answer. */
    static Matches in(JsonObject json) {
        if (json.get("matches").isNull()) {
            return NONE;
        }
        Map<String, String> payloads = new LinkedHashMap<>();
        if (!json.get("payloads").isNull()) {
            json.get("payloads").object().members().forEach((id, payload) -> payloads.put(id, payload.text()));
        }
        return new Matches(
                json.get("matches").array().stream().map(JsonText::string).toList(), payloads);
    }

    /** Reads those of one entry of a MATCHED frame. */
    static Matches read(FrameReader frame) {
        List<String> ids = new ArrayList<>();
        Map<String, String> payloads = new LinkedHashMap<>();
        for (int count = frame.varint(); count > 0; count--) {
            String id = frame.text();
            ids.add(id);
            int length = frame.skipBytes();
            if (length > 0) {
                payloads.put(id, new String(frame.array(), frame.position() - length, length, UTF_8));
            }
        }
        return new Matches(ids, payloads);
    }
}
