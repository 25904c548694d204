package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.HttpResponseStatus;

/** The body of an answer that is sent whole. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record Page(HttpResponseStatus status, String contentType, byte[] bytes) {
    /** {@code json} is its text, as {@link Object#toString} gives it. */
    static Page json(HttpResponseStatus status, Object json) {
        return new Page(status, "application/json", (json + "\n").getBytes(UTF_8));
    }

    static Page json(Object json) {
        return json(HttpResponseStatus.OK, json);
    }
}
