package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sluice.broker.internal.protocol.ClientText;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Picks the headers of a request that its events keep. */
final class EventHeaders {
    private static final String OWN_PREFIX = "sluice-";

    private EventHeaders() {}

    static Map<String, String> of(Request request) {
        Map<String, String> kept = new LinkedHashMap<>();
        for (Map.Entry<String, String> header : request.head().headers()) {
            String name = header.getKey().toLowerCase(Locale.ROOT);
            if (name.startsWith(OWN_PREFIX)) {
                kept.put(name.substring(OWN_PREFIX.length()), textOf(name, header.getValue()));
            }
        }
        return kept;
    }

    private static String textOf(String name, String value) {
        return ClientText.utf8(value.getBytes(ISO_8859_1), "the header " + name);
    }
}
