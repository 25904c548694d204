package io.sluice.broker.internal.protocol.http;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import org.jspecify.annotations.Nullable;

/**
 * The headers of the answers to one request.
 *
 * @param origin that of the page which asked, if it is another and is allowed
 * @param isForConsole the console has a page for signing in, so the browser must not open its own dialog
 */
record Responses(@Nullable String origin, boolean staysOpen, boolean isForConsole) {
    /** For a request that has not passed the rules. */
    static final Responses UNCHECKED = new Responses(null, false, false);

    private static final String EPOCH = "Sluice-Epoch";

    /** A page may use only what the broker itself serves, and may not be framed. */
    private static final String CONTENT_POLICY =
            "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    static Responses to(HttpRequest request, WebRules rules) {
        return new Responses(
                rules.check(request),
                HttpUtil.isKeepAlive(request) && request.protocolVersion().equals(HttpVersion.HTTP_1_1),
                request.headers().contains("Sluice-Console"));
    }

    FullHttpResponse page(Page page) {
        FullHttpResponse response =
                new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, page.status(), Unpooled.wrappedBuffer(page.bytes()));
        HttpUtil.setContentLength(response, page.bytes().length);
        HttpUtil.setKeepAlive(response, staysOpen);
        if (page.contentType().startsWith("text/html")) {
            response.headers().set(HttpHeaderNames.CONTENT_SECURITY_POLICY, CONTENT_POLICY);
        }
        return describe(response, page.contentType());
    }

    FullHttpResponse error(HttpError error) {
        FullHttpResponse response = page(Page.json(error.status, error.toJson()));
        HttpUtil.setKeepAlive(response, false);
        if (!error.allowedMethods.isEmpty()) {
            response.headers().set(HttpHeaderNames.ALLOW, error.allowedMethods);
        }
        if (error.status.equals(HttpResponseStatus.UNAUTHORIZED)) {
            response.headers()
                    .set(
                            HttpHeaderNames.WWW_AUTHENTICATE,
                            isForConsole ? "Bearer realm=\"Sluice\"" : "Basic realm=\"Sluice\", charset=\"UTF-8\"");
        }
        return response;
    }

    FullHttpResponse preflight(HttpRequest request) {
        FullHttpResponse response = page(Page.json("{}"));
        response.headers()
                .set(HttpHeaderNames.ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, PATCH, DELETE")
                .set(
                        HttpHeaderNames.ACCESS_CONTROL_ALLOW_HEADERS,
                        request.headers().get(HttpHeaderNames.ACCESS_CONTROL_REQUEST_HEADERS, ""))
                .set(HttpHeaderNames.ACCESS_CONTROL_MAX_AGE, 600);
        return response;
    }

    HttpResponse eventStream(boolean isChunked, long epoch) {
        HttpResponse response = describe(
                new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK),
                "text/event-stream; charset=utf-8");
        response.headers().set(EPOCH, epoch);
        // Or nginx would keep the events until it has a buffer full.
        response.headers().set("X-Accel-Buffering", "no");
        if (origin != null) {
            response.headers().set(HttpHeaderNames.ACCESS_CONTROL_EXPOSE_HEADERS, EPOCH);
        }
        HttpUtil.setTransferEncodingChunked(response, isChunked);
        return response;
    }

    private <R extends HttpResponse> R describe(R response, String contentType) {
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, contentType)
                .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
                .set("X-Content-Type-Options", "nosniff");
        if (origin != null) {
            response.headers()
                    .set(HttpHeaderNames.ACCESS_CONTROL_ALLOW_ORIGIN, origin)
                    .set(HttpHeaderNames.ACCESS_CONTROL_ALLOW_CREDENTIALS, "true");
        }
        return response;
    }
}
