package io.sluice.client.internal;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a broker is. */
public record Address(String host, int port) {
    private static final Pattern FORM = Pattern.compile("(?:\\[(.+)]|([^:/\\s]+))(?::([0-9]{1,5}))?");

    /** Takes {@code HOST} or {@code HOST:PORT}, and throws {@link IllegalArgumentException} for anything else. */
    public static Address parse(String server) {
        Matcher parts = FORM.matcher(server);
        int port = !parts.matches() ? 0 : parts.group(3) == null ? Wire.DEFAULT_PORT : Integer.parseInt(parts.group(3));
        if (port < 1 || port > 65_535) {
            throw new IllegalArgumentException("'" + server
                    + "' is not a server's address; write HOST:PORT, like 127.0.0.1:7373" + hintFor(server));
        }
        return new Address(parts.group(parts.group(1) != null ? 1 : 2), port);
    }

    private static String hintFor(String server) {
        if (server.contains("://")) {
            return ", with no scheme";
        }
        return server.matches("[^\\[\\s]*:\\S*:\\S*") ? ", with an IPv6 address in brackets" : "";
    }

    @Override
    public String toString() {
        return Transport.format(host, port);
    }
}
