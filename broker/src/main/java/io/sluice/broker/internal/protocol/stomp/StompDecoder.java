package io.sluice.broker.internal.protocol.stomp;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.netty.buffer.ByteBuf;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.protocol.ClientText;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.client.internal.Wire;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts bytes into frames. Netty's decoder would not do: it drops or refuses a header whose value has a bare colon, as a
 * selector with a time does, and it unescapes the headers of 1.0, which has no escapes.
 */
final class StompDecoder implements InputBuffer.Framer {
    /** The objects of one header, without its text. */
    static final int HEADER_BYTES = 160;

    private static final Pattern CONTENT_LENGTH = Pattern.compile("[0-9]{1,18}");

    private final int maxFrameBytes;
    private Frame.Version version = Frame.Version.V1_0;
    private @Nullable Frame frame;
    private boolean isInBody;
    private boolean hasConnect;
    private int frameBytes;
    private int decodedBytes;

    /** How many of the waiting bytes are known not to hold the byte that is being looked for. */
    private int searched;

    StompDecoder(int maxFrameBytes) {
        this.maxFrameBytes = maxFrameBytes;
    }

    /** The newest version that a CONNECT accepts, or null. */
    static Frame.@Nullable Version negotiate(Frame connect) {
        List<String> accepted = List.of(
                connect.headers.getOrDefault("accept-version", "1.0").strip().split("\\s*,\\s*", -1));
        return Stream.of(Frame.Version.values())
                .filter(each -> accepted.contains(each.number))
                .reduce((older, newer) -> newer)
                .orElse(null);
    }

    /** Returns a whole frame, or the exception that a bad one has caused. */
    @Override
    public @Nullable Object next(ByteBuf in) {
        try {
            if (!isInBody) {
                readLine(in);
                return null;
            }
            Frame whole = requireNonNull(frame);
            if (!readBody(whole, in)) {
                return null;
            }
            if (whole.isConnect()) {
                version = requireNonNullElse(negotiate(whole), version);
            }
            decodedBytes = whole.body.length;
            frame = null;
            isInBody = false;
            hasConnect = true;
            return whole;
        } catch (MalformedFrameException | SluiceException e) {
            // As a message, so that its ERROR follows the answers to the frames before it.
            in.skipBytes(in.readableBytes());
            frame = null;
            return e;
        }
    }

    @Override
    public int decodedBytes() {
        return decodedBytes;
    }

    @Override
    public void discard() {
        frame = null;
    }

    private void readLine(ByteBuf in) {
        frameBytes = frame == null ? 0 : frameBytes;
        byte[] bytes = readUpTo(in, (byte) '\n');
        if (bytes == null) {
            return;
        }
        String read = ClientText.utf8(bytes, "a frame's command or header");
        String line = read.endsWith("\r") ? read.substring(0, read.length() - 1) : read;
        int colon = line.indexOf(':');
        decodedBytes = line.isEmpty() ? 0 : HEADER_BYTES + (int) Footprint.bytesOf(line);
        if (frame == null) {
            frame = line.isEmpty() ? null : new Frame(line);
        } else if (line.isEmpty()) {
            isInBody = true;
        } else if (colon < 1) {
            throw new MalformedFrameException("header " + (frame.headers.size() + 1) + " of a frame is not NAME:VALUE");
        } else if (frame.headers.size() == Wire.MAX_HEADERS) {
            throw new MalformedFrameException(Code.TOO_LARGE, "a frame has more than " + Wire.MAX_HEADERS + " headers");
        } else if (frame.escapes(version)) {
            frame.with(unescape(line.substring(0, colon)), unescape(line.substring(colon + 1)));
        } else {
            // Clients of 1.0 pad their headers, as that standard's own examples do.
            boolean isPadded = frame.escapes(Frame.Version.V1_2);
            frame.with(
                    line.substring(0, colon),
                    isPadded ? line.substring(colon + 1).strip() : line.substring(colon + 1));
        }
    }

    private boolean readBody(Frame whose, ByteBuf in) {
        String declared = whose.headers.get("content-length");
        if (declared == null) {
            byte[] body = readUpTo(in, (byte) 0);
            whose.body = body == null ? whose.body : body;
            return body != null;
        }
        if (!CONTENT_LENGTH.matcher(declared.strip()).matches()) {
            throw new MalformedFrameException("content-length is not a number");
        }
        long length = Long.parseLong(declared.strip());
        checkSize(length);
        if (in.readableBytes() <= length) {
            return false;
        }
        whose.body = new byte[(int) length];
        if (in.readBytes(whose.body).readByte() != 0) {
            throw new MalformedFrameException("no NUL follows the " + length + " bytes that content-length gives");
        }
        return true;
    }

    /** Null until the end has come. */
    private byte @Nullable [] readUpTo(ByteBuf in, byte end) {
        int at = in.indexOf(in.readerIndex() + searched, in.writerIndex(), end);
        int length = at < 0 ? in.readableBytes() : at - in.readerIndex();
        checkSize(length);
        searched = at < 0 ? length : 0;
        if (at < 0) {
            return null;
        }
        byte[] bytes = new byte[length];
        in.readBytes(bytes).skipBytes(1);
        frameBytes += length + 1;
        return bytes;
    }

    private void checkSize(long more) {
        if (frameBytes + more > maxFrameBytes) {
            throw new MalformedFrameException(
                    Code.TOO_LARGE, "a frame is longer than the limit of " + maxFrameBytes + " bytes (max-frame)");
        }
        if (!hasConnect) {
            ProtocolConnection.checkHandshakeSize(frameBytes + more);
        }
    }

    private static String unescape(String text) {
        if (text.indexOf('\\') < 0) {
            return text;
        }
        StringBuilder plain = new StringBuilder();
        for (int i = 0; i < text.length(); i++) {
            int escape = text.charAt(i) != '\\' ? -2 : ++i < text.length() ? "rnc\\".indexOf(text.charAt(i)) : -1;
            if (escape == -1) {
                throw new MalformedFrameException(
                        "a header has a backslash that starts none of \\r, \\n, \\c and \\\\");
            }
            plain.append(escape < 0 ? text.charAt(i) : "\r\n:\\".charAt(escape));
        }
        return plain.toString();
    }
}
