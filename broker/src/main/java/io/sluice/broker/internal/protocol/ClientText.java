package io.sluice.broker.internal.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.value.Texts;
import java.net.URLDecoder;
import org.jspecify.annotations.Nullable;

/** Texts as clients send them. */
public final class ClientText {
    private static final int MAX_QUOTED_CHARACTERS = 200;

    private ClientText() {}

    /** As much of a client's text as an error message repeats. */
    public static String excerpt(String text) {
        return Texts.abbreviate(text, MAX_QUOTED_CHARACTERS);
    }

    /** Throws {@link SluiceException}, naming what they are, for bytes that are not UTF-8. */
    public static String utf8(byte[] bytes, String what) {
        if (!ByteBufUtil.isText(Unpooled.wrappedBuffer(bytes), UTF_8)) {
            throw new SluiceException(Code.BAD_REQUEST, false, what + " is not UTF-8");
        }
        return new String(bytes, UTF_8);
    }

    /** Reads the value of a header that is {@code true} or {@code false}, and false if it is absent. */
    public static boolean flag(@Nullable String value, String name) {
        if (value != null && !value.equals("true") && !value.equals("false")) {
            throw new SluiceException(
                    Code.BAD_REQUEST, false, name + " is true or false, not '" + excerpt(value) + "'");
        }
        return "true".equals(value);
    }

    /** Undoes percent-encoding. A plus stays a plus. Each character of {@code encoded} stands for one byte. */
    public static String percentDecoded(String encoded, String what) {
        try {
            return utf8(
                    URLDecoder.decode(encoded.replace("+", "%2B"), ISO_8859_1).getBytes(ISO_8859_1), what);
        } catch (IllegalArgumentException e) {
            throw new SluiceException(
                    Code.BAD_REQUEST, false, what + " has a % without two hexadecimal digits; write % itself as %25");
        }
    }
}
