package io.sluice.broker.internal.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.EventLayout;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.net.URLDecoder;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A bridge as its maker describes it.
 *
 * @param isPull whether events come from the URL, as opposed to going there
 * @param servers the URL's {@code HOST:PORT}, or several with commas
 * @param path the URL's, decoded and without its first slash: a topic pattern, or a Kafka topic
 * @param into the topic that all events get, or empty
 * @param topicPattern of the events that are pushed
 * @param set a filter set at the source, or empty
 * @param settings of the client for the other end. They have secrets.
 */
public record BridgeSpec(
        boolean isPull,
        String scheme,
        String servers,
        String path,
        String into,
        String topicPattern,
        String filter,
        String set,
        Map<String, String> settings) {
    static final String SLUICE = "sluice";

    private static final int MAX_URL_CHARACTERS = 4096;
    private static final Pattern URL = Pattern.compile("([a-z]+)://(?:([^/:]*)(?::([^/]*))?@)?([^/@?#]+)(?:/(.*))?");
    private static final Pattern SECRET_KEY = Pattern.compile("password|secret|token|jaas|keystore\\.key");

    /** Throws {@link SluiceException} for what can be seen at once to be wrong. A login in the URL moves into the settings. */
    public static BridgeSpec of(
            boolean isPull,
            String url,
            String into,
            String topicPattern,
            String filter,
            String set,
            Map<String, String> settings) {
        Matcher parts = URL.matcher(url);
        if (url.length() > MAX_URL_CHARACTERS || !parts.matches()) {
            throw wrong("a bridge's URL is sluice://HOST:PORT/PATTERN or kafka://HOST:PORT/TOPIC");
        }
        if (requireNonNullElse(parts.group(5), "").contains("@")) {
            // The URL is not shown, since this may be a password.
            throw wrong("in a bridge's URL, write a / in the login as %2F, and an @ in the pattern as %40");
        }
        Map<String, String> all = new TreeMap<>(settings);
        if (parts.group(2) != null) {
            if (!parts.group(1).equals(SLUICE)) {
                throw wrong("a login for " + parts.group(1) + " goes into the settings, and not into the URL");
            }
            all.putAll(
                    parts.group(3) == null
                            ? Map.of("token", decode(parts.group(2)))
                            : Map.of("user", decode(parts.group(2)), "password", decode(parts.group(3))));
        }
        BridgeSpec spec = new BridgeSpec(
                isPull,
                parts.group(1),
                parts.group(4),
                decode(requireNonNullElse(parts.group(5), "")),
                into,
                topicPattern,
                filter,
                set,
                all);
        spec.check();
        return spec;
    }

    /** Without any login. */
    public String url() {
        return scheme + "://" + servers
                + (path.isEmpty()
                        ? ""
                        : "/" + path.replace("%", "%25").replace("#", "%23").replace("@", "%40"));
    }

    @Override
    public String toString() {
        return url();
    }

    /** The pattern of the events that the source keeps for the bridge. */
    String sourcePattern() {
        String pattern = isPull || topicPattern.isEmpty() ? path : topicPattern;
        return pattern.isEmpty() || (!isPull && topicPattern.isEmpty() && !scheme.equals(SLUICE)) ? "#" : pattern;
    }

    /** A client's message may quote a setting that it could not use. */
    String withoutSecrets(String message) {
        String shown = message;
        for (Map.Entry<String, String> setting : settings.entrySet()) {
            if (SECRET_KEY.matcher(setting.getKey()).find()) {
                for (String word : setting.getValue().split("[\\s\"';=]+", -1)) {
                    shown = word.length() < 4 || word.matches("required|username|password")
                            ? shown
                            : shown.replace(word, "***");
                }
            }
        }
        return shown;
    }

    static BridgeSpec read(RecordReader in) {
        BridgeSpec spec = new BridgeSpec(
                in.flag(),
                in.text(),
                in.text(),
                in.text(),
                in.text(),
                in.text(),
                in.text(),
                in.text(),
                new TreeMap<>());
        for (int count = in.intNumber(); count > 0; count--) {
            spec.settings.put(in.text(), in.text());
        }
        return spec;
    }

    RecordWriter writeTo(RecordWriter out) {
        out.flag(isPull);
        Stream.of(scheme, servers, path, into, topicPattern, filter, set).forEach(out::text);
        out.number(settings.size());
        settings.forEach((key, value) -> out.text(key).text(value));
        return out;
    }

    private void check() {
        if (isPull && !topicPattern.isEmpty()) {
            throw wrong("a bridge that pulls has its pattern in the URL, and takes no topic; into renames its events");
        }
        if (!isPull && !into.isEmpty()) {
            throw wrong("only a bridge that pulls takes into");
        }
        if (!isPull
                && scheme.equals(SLUICE)
                && !path.isEmpty()
                && !topicPattern.isEmpty()
                && !path.equals("#")
                && !path.equals(topicPattern)) {
            throw wrong("the URL's pattern and the topic differ; give one of them");
        }
        if (!filter.isBlank() && !set.isEmpty()) {
            throw wrong("a bridge takes a filter or a filter set, and not both");
        }
        byte[] topic = into.getBytes(UTF_8);
        SluiceException fault = into.isEmpty() ? null : EventLayout.topicFault(topic, 0, topic.length);
        if (fault != null) {
            throw fault;
        }
    }

    private static String decode(String part) {
        try {
            return URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw wrong("a % in a bridge's URL is written %25");
        }
    }

    private static SluiceException wrong(String reason) {
        return new SluiceException(Code.BAD_REQUEST, false, reason);
    }
}
