package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.protocol.ClientText;
import io.sluice.client.SluiceException;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** CloudEvents 1.0 in JSON over HTTP. In every mode, the attributes become the event's headers, and the data its body. */
final class CloudEvents {
    static final String STRUCTURED = "application/cloudevents+json";
    static final String BATCH = "application/cloudevents-batch+json";

    private static final List<String> REQUIRED = List.of("specversion", "id", "source", "type");
    private static final Pattern QUOTED_PAIR = Pattern.compile("\\\\(.)");

    private CloudEvents() {}

    /** The value of a {@code ce-} header of the binary mode. */
    static String attributeOf(String name, String value) {
        boolean isQuoted = value.length() >= 2 && value.startsWith("\"") && value.endsWith("\"");
        String unquoted = isQuoted
                ? QUOTED_PAIR.matcher(value.substring(1, value.length() - 1)).replaceAll("$1")
                : value;
        try {
            return ClientText.percentDecoded(unquoted, name);
        } catch (SluiceException notEncoded) {
            // Many senders leave a % as it is.
            return EventHeaders.textOf(name, unquoted);
        }
    }

    static void addBatch(Span json, Map<String, String> headers, PostedEvents to) {
        int[] number = {0};
        JsonValue.forEachElement(json, "the body", element -> {
            number[0]++;
            try {
                add(JsonObject.parse(element.source(), "it"), headers, to);
            } catch (HttpError fault) {
                throw new HttpError(fault.status, "element " + number[0] + " of the array: " + fault.getMessage());
            }
        });
    }

    /** {@code headers} are the request's, which an attribute of the same name replaces. */
    static void add(JsonObject event, Map<String, String> headers, PostedEvents to) {
        for (String name : REQUIRED) {
            if (requireNonNullElse(event.textOrNumber(name), "").isEmpty()) {
                throw HttpError.badRequest("a CloudEvent needs the attribute " + name);
            }
        }
        Map<String, String> attributes = new LinkedHashMap<>(headers);
        for (String name : event.names()) {
            JsonValue value = event.get(name);
            if (value != null && !name.equals("data") && !name.equals("data_base64")) {
                if (value.kind().isStructStart()) {
                    throw HttpError.badRequest(
                            "the attribute '" + ClientText.excerpt(name) + "' must be a string, a number or a boolean");
                }
                attributes.put(name, value.text());
            }
        }
        String contentType = event.text("datacontenttype");
        Span data = dataOf(event, contentType == null || MediaType.isJson(MediaType.of(contentType)));
        to.head(attributes, contentType).add(data);
    }

    private static Span dataOf(JsonObject event, boolean isJson) {
        JsonValue data = event.get("data");
        String base64 = event.text("data_base64");
        if (base64 != null) {
            if (data != null) {
                throw HttpError.badRequest("a CloudEvent has data or data_base64, and not both");
            }
            try {
                return Span.of(Base64.getDecoder().decode(base64));
            } catch (IllegalArgumentException e) {
                throw HttpError.badRequest("data_base64 is not Base64");
            }
        }
        if (data == null) {
            return Span.of(new byte[0]);
        }
        return data.isString() && !isJson ? Span.of(data.text().getBytes(UTF_8)) : data.source();
    }
}
