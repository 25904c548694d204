package io.sluice.broker.internal.protocol.http;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Reads a Content-Type. */
final class MediaType {
    static final String FORM = "application/x-www-form-urlencoded";

    private MediaType() {}

    /** In lower case, and without its parameters. Empty for none. */
    static String of(@Nullable String contentType) {
        return contentType == null ? "" : contentType.split(";", 2)[0].strip().toLowerCase(Locale.ROOT);
    }

    static boolean isJson(String type) {
        return type.endsWith("/json") || type.endsWith("+json");
    }
}
