package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sluice.broker.internal.protocol.ClientText;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Picks the headers of a request that its events keep. */
final class EventHeaders {
    private static final String OWN_PREFIX = "sluice-";
    private static final String CLOUD_EVENTS_PREFIX = "ce-";

    /** A signature is a credential too: with it, a subscriber could send the request again. */
    private static final Set<String> NEVER_KEPT = Set.of(
            "authorization",
            "proxy-authorization",
            "cookie",
            "set-cookie",
            "x-api-key",
            "x-auth-token",
            "x-gitlab-token",
            "x-hub-signature",
            "x-hub-signature-256",
            "webhook-signature");

    private static final Pattern NAME = Pattern.compile("[-!#$%&'*+.^_`|~0-9a-z]+");

    private EventHeaders() {}

    /** Of two that would have the same name, Sluice's own wins. */
    static Map<String, String> of(Request request) {
        Map<String, String> kept = new LinkedHashMap<>();
        for (Map.Entry<String, String> header : request.head().headers()) {
            String name = header.getKey().toLowerCase(Locale.ROOT);
            if (name.startsWith(OWN_PREFIX)) {
                kept.put(name.substring(OWN_PREFIX.length()), textOf(name, header.getValue()));
            } else if (name.startsWith(CLOUD_EVENTS_PREFIX)) {
                kept.putIfAbsent(
                        name.substring(CLOUD_EVENTS_PREFIX.length()), CloudEvents.attributeOf(name, header.getValue()));
            }
        }
        for (String asked : request.parameter("headers", "").split(",", -1)) {
            String name = asked.strip().toLowerCase(Locale.ROOT);
            if (!name.isEmpty() && !NAME.matcher(name).matches()) {
                throw HttpError.badRequest(
                        "headers is a list of names with commas; '" + ClientText.excerpt(asked) + "' is not a name");
            }
            if (!NEVER_KEPT.contains(name) && !kept.containsKey(name) && request.header(name) != null) {
                kept.put(
                        name,
                        textOf(name, String.join(", ", request.head().headers().getAll(name))));
            }
        }
        return kept;
    }

    static String textOf(String name, String value) {
        return ClientText.utf8(value.getBytes(ISO_8859_1), "the header " + name);
    }
}
