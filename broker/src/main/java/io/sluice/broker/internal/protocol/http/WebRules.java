package io.sluice.broker.internal.protocol.http;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Keeps other sites' pages from using a browser against the broker. */
record WebRules(Set<String> hosts, Set<String> origins) {
    private static final Pattern PORT = Pattern.compile(":[0-9]*$");
    private static final Pattern ADDRESS = Pattern.compile("[0-9]{1,3}(\\.[0-9]{1,3}){3}|\\[[0-9a-f:.]+]|localhost");

    /**
     * For programs that cannot choose their Host. Waiving the check of the name for them is safe, because that check only
     * stops pages that use DNS rebinding, and no page can send this header: fetch and XMLHttpRequest drop every header that
     * starts with Sec-, even to their own origin, and forms, EventSource and WebSocket set none. Any other client could
     * send an allowed Host anyway. The origin and the login are still checked.
     */
    private static final String NOT_A_PAGE = "Sec-Sluice-Client";

    /** Returns the origin that the answer must allow, or null if the request needs none. */
    @Nullable
    String check(HttpRequest request) {
        List<String> named = request.headers().getAll(HttpHeaderNames.HOST);
        if (named.isEmpty()
                && request.protocolVersion().equals(HttpVersion.HTTP_1_0)
                && !request.headers().contains(HttpHeaderNames.ORIGIN)) {
            // A probe such as HAProxy's. Every browser sends a Host.
            return null;
        }
        if (named.size() != 1) {
            throw new HttpError(HttpResponseStatus.BAD_REQUEST, "a request has one Host header");
        }
        // A page can point a name of its own at this machine, but not an address.
        String authority = named.get(0).toLowerCase(Locale.ROOT);
        String host = PORT.matcher(authority).replaceFirst("");
        if (!ADDRESS.matcher(host).matches()
                && !hosts.contains(host)
                && !request.headers().contains(NOT_A_PAGE)
                && !Routes.isHealthCheck(request)) {
            throw new HttpError(
                    HttpResponseStatus.FORBIDDEN,
                    "the broker does not go by the name " + host + "; start it with --allow-host " + host);
        }
        String origin = request.headers().get(HttpHeaderNames.ORIGIN);
        if (origin == null) {
            boolean isFromAnotherSite =
                    request.headers().get("Sec-Fetch-Site", "none").endsWith("-site");
            if (isFromAnotherSite && !request.uri().equals("/")) {
                throw new HttpError(HttpResponseStatus.FORBIDDEN, "a page of another origin may not do this");
            }
            return null;
        }
        // Either scheme is this same port. Paho's Python client says https even without TLS.
        if (origin.equalsIgnoreCase("http://" + authority) || origin.equalsIgnoreCase("https://" + authority)) {
            return null;
        }
        if (!origins.contains(origin.toLowerCase(Locale.ROOT))) {
            throw new HttpError(
                    HttpResponseStatus.FORBIDDEN,
                    "pages from " + origin + " may not use this broker; start it with --allow-origin " + origin);
        }
        return origin;
    }
}
