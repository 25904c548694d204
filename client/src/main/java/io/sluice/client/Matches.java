package io.sluice.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.internal.FrameReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The filters of a set that an event matched: their ids, and by id the payloads of those that have one, as JSON. */
record Matches(List<String> ids, Map<String, String> payloads) {
    static final Matches NONE = new Matches(List.of(), Map.of());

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
        return new Matches(Collections.unmodifiableList(ids), Collections.unmodifiableMap(payloads));
    }
}
