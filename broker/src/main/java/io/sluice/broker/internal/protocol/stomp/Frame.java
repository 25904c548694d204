package io.sluice.broker.internal.protocol.stomp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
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

        Version(String number) {
            this.number = number;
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
        return version != Version.V1_0 && !command.equals("CONNECT") && !command.equals("STOMP");
    }

    ByteBuf encode(Version version, ByteBuf content) {
        boolean escapes = version != Version.V1_0 && !command.equals("CONNECTED");
        StringBuilder head = new StringBuilder(command).append('\n');
        headers.forEach((name, value) -> {
            append(head, name, escapes ? version : Version.V1_0, true);
            append(head.append(':'), value, escapes ? version : Version.V1_0, false);
            head.append('\n');
        });
        return Unpooled.wrappedBuffer(
                Unpooled.wrappedBuffer(head.append('\n').toString().getBytes(UTF_8)),
                content,
                Unpooled.wrappedBuffer(new byte[1]));
    }

    /** What a version has no escape for becomes U+FFFD, so that no text can end a header or a frame. */
    private static void append(StringBuilder out, String text, Version version, boolean isName) {
        boolean escapes = version != Version.V1_0;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            switch (c) {
                case '\0' -> out.append('\uFFFD');
                case '\r' -> out.append(version == Version.V1_2 ? "\\r" : "\uFFFD");
                case '\n' -> out.append(escapes ? "\\n" : "\uFFFD");
                case ':' -> out.append(escapes ? "\\c" : isName ? "\uFFFD" : ":");
                case '\\' -> out.append(escapes ? "\\\\" : "\\");
                default -> out.append(c);
            }
        }
    }
}
