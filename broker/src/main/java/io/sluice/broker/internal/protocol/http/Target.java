package io.sluice.broker.internal.protocol.http;

import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.protocol.ClientText;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A request's path and query, decoded. The first segment is the empty one before the first slash. */
record Target(List<String> segments, Map<String, String> parameters) {
    static Target of(HttpRequest request) {
        String[] parts = request.uri().split("\\?", 2);
        Map<String, String> parameters = new HashMap<>();
        for (String pair : parts.length < 2 || parts[1].isEmpty() ? new String[0] : parts[1].split("&", 0)) {
            String[] sides = pair.replace('+', ' ').split("=", 2);
            String name = ClientText.percentDecoded(sides[0], "a parameter's name");
            if (parameters.put(name, sides.length < 2 ? "" : ClientText.percentDecoded(sides[1], name)) != null) {
                throw new HttpError(HttpResponseStatus.BAD_REQUEST, "the parameter " + name + " is given twice");
            }
        }
        List<String> segments = new ArrayList<>();
        for (String segment : parts[0].split("/", -1)) {
            segments.add(ClientText.percentDecoded(segment, "the path"));
        }
        return new Target(segments, parameters);
    }

    int number(String name, int absent, int min, int max) {
        String text = parameters.get(name);
        long value = text == null ? absent : text.matches("[0-9]{1,10}") ? Long.parseLong(text) : -1;
        if (value < min || value > max) {
            throw new HttpError(HttpResponseStatus.BAD_REQUEST, name + " is a number from " + min + " to " + max);
        }
        return (int) value;
    }

    /** One of an enum's constants, by its name in lower case. */
    <E extends Enum<E>> E choice(String name, E absent) {
        Map<String, E> choices = new LinkedHashMap<>();
        EnumSet.allOf(absent.getDeclaringClass())
                .forEach(each -> choices.put(each.name().toLowerCase(Locale.ROOT), each));
        E chosen = parameters.containsKey(name) ? choices.get(parameters.get(name)) : absent;
        if (chosen == null) {
            throw HttpError.badRequest(name + " is one of " + String.join(", ", choices.keySet()));
        }
        return chosen;
    }

    boolean isOn(String name) {
        return !parameters.getOrDefault(name, "false").matches("false|0");
    }

    /** As {@link #isOn}, but refuses a value such as {@code no}, which must not turn it on. */
    boolean flag(String name) {
        if (!parameters.getOrDefault(name, "").matches("|true|false|1|0")) {
            throw HttpError.badRequest(name + " is true or false");
        }
        return isOn(name);
    }

    /** A misspelt {@code where} must not turn into a subscription to everything. */
    void allowOnly(List<String> names) {
        for (String name : parameters.keySet()) {
            if (!names.contains(name)) {
                throw new HttpError(
                        HttpResponseStatus.BAD_REQUEST,
                        "there is no parameter '" + name + "'"
                                + (names.isEmpty() ? "" : "; there are " + String.join(", ", names)));
            }
        }
    }
}
