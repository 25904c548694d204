package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.sluice.client.internal.Credentials;
import java.util.Base64;

/** Reads the header of that name. */
final class Authorization {
    private Authorization() {}

    /** They are empty if there is none, or it cannot be read. */
    static Credentials credentials(HttpRequest request) {
        String[] parts =
                request.headers().get(HttpHeaderNames.AUTHORIZATION, "").split(" +", 2);
        if (parts.length == 2 && parts[0].equalsIgnoreCase("Bearer")) {
            return new Credentials("", parts[1]);
        }
        try {
            String[] pair = (parts.length == 2 && parts[0].equalsIgnoreCase("Basic")
                            ? new String(Base64.getDecoder().decode(parts[1]), UTF_8)
                            : "")
                    .split(":", 2);
            return new Credentials(pair[0], pair.length == 2 ? pair[1] : "");
        } catch (IllegalArgumentException notBase64) {
            return new Credentials("", "");
        }
    }
}
