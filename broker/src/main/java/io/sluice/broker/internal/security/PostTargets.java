package io.sluice.broker.internal.security;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import java.util.Set;

/**
 * Where queues may post their events. A host is compared as it is written, and never looked up. No message from here
 * has more of a URL than its host and port, since the rest is often a secret.
 *
 * @param allowed each as {@link #parseHost} returns it
 */
public record PostTargets(Set<String> allowed) {
    public static final PostTargets NONE = new PostTargets(Set.of());

    private static final int MAX_URL_CHARACTERS = 2048;
    private static final int MAX_PORT = 65_535;

    public PostTargets {
        allowed = Set.copyOf(allowed);
    }

    /** Takes {@code HOST} or {@code HOST:PORT}, and throws {@link IllegalArgumentException} for anything else. */
    public static String parseHost(String written) {
        boolean isBareIpv6 = written.matches("[0-9A-Fa-f.]*(:[0-9A-Fa-f.]*){2,7}");
        try {
            URI url = parse("http://" + (isBareIpv6 ? "[" + written + "]" : written));
            if (written.matches("[^/?#@]*[^/?#@:]")) {
                return hostOf(url) + (url.getPort() < 0 ? "" : ":" + url.getPort());
            }
        } catch (SluiceException notAHost) {
            // The message below fits a setting better than one about URLs.
        }
        throw new IllegalArgumentException("a host to post to is like hooks.example, 10.0.0.7:8080 or [::1]:8080,"
                + " with no scheme, path, wildcard or underscore");
    }

    /** All that may be shown of a URL: its scheme, its host, and its port if it has one. */
    public static String originOf(String url) {
        URI parsed = parse(url);
        return parsed.getScheme().toLowerCase(Locale.ROOT) + "://" + hostOf(parsed)
                + (parsed.getPort() < 0 ? "" : ":" + parsed.getPort());
    }

    /** Throws {@link SluiceException} unless a queue may post there, and can sign with the secret. An empty one signs nothing. */
    public void check(String url, String secret) {
        URI parsed = parse(url);
        int defaultPort = parsed.getScheme().equalsIgnoreCase("https") ? 443 : 80;
        String hostAndPort = hostOf(parsed) + ":" + (parsed.getPort() < 0 ? defaultPort : parsed.getPort());
        if (!allowed.contains(hostOf(parsed)) && !allowed.contains(hostAndPort)) {
            throw new SluiceException(
                    Code.FORBIDDEN,
                    false,
                    "the broker may not post to " + hostAndPort + "; start it with --allow-post " + hostAndPort);
        }
        if (!secret.isEmpty()) {
            try {
                SigningKey unused = SigningKey.ofStandard(secret);
            } catch (IllegalArgumentException e) {
                throw badRequest(String.valueOf(e.getMessage()));
            }
        }
    }

    private static URI parse(String url) {
        if (url.length() > MAX_URL_CHARACTERS) {
            throw badRequest("the URL to post to has more than " + MAX_URL_CHARACTERS + " characters");
        }
        if (!url.matches("(?is)https?://.*")) {
            throw badRequest("the URL to post to starts with http:// or https://, and a host that --allow-post names");
        }
        try {
            URI parsed = new URI(url);
            if (parsed.getHost() == null || parsed.getPort() == 0 || parsed.getPort() > MAX_PORT) {
                throw badRequest("the URL to post to needs a host that --allow-post names, in letters, digits, hyphens"
                        + " and dots, and its port is from 1 to " + MAX_PORT);
            }
            return parsed;
        } catch (URISyntaxException quotesTheUrl) {
            if (!url.contains("://")) {
                throw badRequest("the URL to post to starts with http:// or https://");
            }
            throw badRequest("the URL to post to is not valid at character " + (quotesTheUrl.getIndex() + 1) + ": "
                    + quotesTheUrl.getReason().toLowerCase(Locale.ROOT));
        }
    }

    private static String hostOf(URI url) {
        return url.getHost().toLowerCase(Locale.ROOT);
    }

    private static SluiceException badRequest(String reason) {
        return new SluiceException(Code.BAD_REQUEST, false, reason);
    }
}
