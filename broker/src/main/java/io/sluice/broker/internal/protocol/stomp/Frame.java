package io.sluice.broker.internal.protocol.stomp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.sluice.broker.internal.protocol.Escaper;
import io.sluice.broker.internal.protocol.MatchJson;
import io.sluice.client.internal.MalformedFrameException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A STOMP frame. Of a repeated header it keeps the first, as the standard asks. */
final class Frame {
    enum Version {
        V1_0("1.0"),
        V1_1("1.1"),
        V1_2("1.2");

        final String number;

        @SuppressWarnings("ImmutableEnumChecker") // An escaper never changes.
        final Escaper names = new Escaper(Version::isSpecial, text -> escape(text, true));

        @SuppressWarnings("ImmutableEnumChecker")
        final Escaper values = new Escaper(Version::isSpecial, text -> escape(text, false));

        @SuppressWarnings("ImmutableEnumChecker")
        final MatchJson ids = MatchJson.IDS.within(values);

        @SuppressWarnings("ImmutableEnumChecker")
        final MatchJson payloads = MatchJson.PAYLOADS.within(values);

        Version(String number) {
            this.number = number;
        }

        private static boolean isSpecial(int c) {
            return "\0\r\n:\\".indexOf(c) >= 0;
        }

        /** What a version has no escape for becomes U+FFFD, so that no text can end a header or a frame. */
        private String escape(String text, boolean isName) {
            boolean escapes = this != V1_0;
            StringBuilder out = new StringBuilder(text.length());
            for (int i = 0; i < text.length(); i++) {
                char c = text.charAt(i);
                switch (c) {
                    case '\0' -> out.append('\uFFFD');
                    case '\r' -> out.append(this == V1_2 ? "\\r" : "\uFFFD");
                    case '\n' -> out.append(escapes ? "\\n" : "\uFFFD");
                    case ':' -> out.append(escapes ? "\\c" : isName ? "\uFFFD" : ":");
                    case '\\' -> out.append(escapes ? "\\\\" : "\\");
                    default -> out.append(c);
                }
            }
            return out.toString();
        }
    }

    final String command;
    final Map<String, String> headers = new LinkedHashMap<>();
    byte[] body = {};

    Frame(String command) {
        this.command = command;
    }

    Frame with(String name, @Nullable String value) {
        if (value != null) {
            headers.putIfAbsent(name, value);
        }
        return this;
    }

    /** The first of these that it has, or null. */
    @Nullable
    String any(String... names) {
        for (String name : names) {
            if (headers.containsKey(name)) {
                return headers.get(name);
            }
        }
        return null;
    }

    String required(String name) {
        String value = headers.get(name);
        if (value == null) {
            throw new MalformedFrameException(command + " needs the header " + name);
        }
        return value;
    }

    /** The first frames come before a version is agreed, and so have no escapes. */
    boolean escapes(Version version) {
        return version != Version.V1_0 && !isConnect();
    }

    boolean isConnect() {
        return command.equals("CONNECT") || command.equals("STOMP");
    }

    /** For the broker's answers. {@link MessageFrame} encodes events. */
    ByteBuf encode(Version version, String content) {
        Version escaping = command.equals("CONNECTED") ? Version.V1_0 : version;
        StringBuilder text = new StringBuilder(command).append('\n');
        headers.forEach((name, value) -> text.append(escaping.names.escape(name))
                .append(':')
                .append(escaping.values.escape(value))
                .append('\n'));
        return Unpooled.wrappedBuffer(
                text.append('\n').append(content).append('\0').toString().getBytes(UTF_8));
    }
}
