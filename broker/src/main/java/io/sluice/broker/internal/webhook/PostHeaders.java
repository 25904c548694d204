package io.sluice.broker.internal.webhook;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.core.internal.read.JsonScanner;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * What a post's headers say of its event. A publisher chooses the event's own headers, so they go under a prefix, where
 * none can pass for {@code Authorization}, {@code X-Forwarded-For} or a signature.
 */
final class PostHeaders {
    private static final String OWN_PREFIX = "sluice-header-";

    /** Many servers refuse a request whose head has over 8 KiB, and would do so on every try. */
    private static final int MAX_BYTES = 4 << 10;

    private static final int MAX_COUNT = 50;
    private static final int ID_BYTES = 16;
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9._-]+");
    private static final Pattern MEDIA_TYPE = Pattern.compile("[\\w.+-]{1,127}/[\\w.+-]{1,127}( *;[ -~]{0,255})?");
    private static final HexFormat UPPER_HEX = HexFormat.of().withUpperCase();

    private final Map<String, String> headers = new LinkedHashMap<>();
    private int bytes;

    private PostHeaders() {}

    /**
     * The {@code webhook-id}, from what is stored and so the same on every try. Another data folder, or a restored one,
     * uses the same offsets for other events, and the time and the content tell those apart.
     */
    static String idOf(String queue, Delivery event) {
        MessageDigest digest;
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
        digest.update((event.offset() + "\0" + event.storedAtMillis() + "\0" + queue + "\0").getBytes(UTF_8));
        digest.update(event.topic());
        digest.update((byte) 0);
        digest.update(event.body());
        return "msg_" + HexFormat.of().formatHex(digest.digest(), 0, ID_BYTES);
    }

    /** A header that does not fit, or whose name HTTP cannot carry, is left out. */
    static Map<String, String> describe(String queue, Delivery event) {
        PostHeaders described = new PostHeaders();
        described.headers.put("content-type", contentTypeOf(event));
        described.add("sluice-queue", UTF_8.encode(queue));
        described.add("sluice-topic", event.topic());
        // Of a repeated header the last counts, as in filters.
        for (int i = event.headerCount() - 1; i >= 0; i--) {
            ByteBuffer written = event.headerName(i);
            String name = written.remaining() > MAX_BYTES
                    ? ""
                    : ISO_8859_1.decode(written).toString();
            if (NAME.matcher(name).matches()) {
                described.add(OWN_PREFIX + name.toLowerCase(Locale.ROOT), event.headerValue(i));
            }
        }
        return described.headers;
    }

    private void add(String name, ByteBuffer text) {
        if (text.remaining() <= MAX_BYTES && headers.size() < MAX_COUNT && !headers.containsKey(name)) {
            String value = percentEncode(text);
            if (bytes + name.length() + value.length() <= MAX_BYTES) {
                bytes += name.length() + value.length();
                headers.put(name, value);
            }
        }
    }

    /** Leaves visible ASCII as it is, except for the percent sign. */
    private static String percentEncode(ByteBuffer text) {
        StringBuilder encoded = new StringBuilder();
        while (text.hasRemaining()) {
            byte next = text.get();
            if (next > ' ' && next < 0x7F && next != '%') {
                encoded.append((char) next);
            } else {
                encoded.append('%').append(UPPER_HEX.toHexDigits(next));
            }
        }
        return encoded.toString();
    }

    private static String contentTypeOf(Delivery event) {
        if (event.matches() != null) {
            return "application/json";
        }
        String given = event.properties().contentType();
        if (given != null && MEDIA_TYPE.matcher(given).matches()) {
            return given;
        }
        ByteBuffer body = event.body();
        return new JsonScanner().isValid(body.array(), body.arrayOffset() + body.position(), body.remaining())
                ? "application/json"
                : "application/octet-stream";
    }
}
