package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.protocol.ClientText;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.core.internal.read.JsonScanner;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The events of one {@code POST /topics/TOPIC}. */
final class Post {
    private static final String HEADER_PREFIX = "sluice-";
    private static final int EVENT_OVERHEAD_BYTES = 64;

    private final Limits limits;
    private final ClientSession session;
    private final String topic;
    private final Map<String, String> headers = new LinkedHashMap<>();

    Post(HttpRequest request, String topic, Limits limits, ClientSession session) {
        this.limits = limits;
        this.session = session;
        this.topic = topic;
        for (Map.Entry<String, String> header : request.headers()) {
            String name = header.getKey().toLowerCase(Locale.ROOT);
            if (name.startsWith(HEADER_PREFIX)) {
                headers.put(
                        name.substring(HEADER_PREFIX.length()),
                        ClientText.utf8(header.getValue().getBytes(ISO_8859_1), "the header " + name));
            }
        }
        message(new byte[0]);
    }

    /** One for a body that is a JSON object, and otherwise one for each line. */
    List<InboundMessage> messages(ByteBuf body) {
        byte[] bytes = ByteBufUtil.getBytes(body);
        int start = bytes.length >= 3 && body.getUnsignedMedium(0) == 0xEFBBBF ? 3 : 0;
        JsonScanner json = new JsonScanner();
        byte[] whole = trimmed(bytes, start, bytes.length);
        if (isObject(whole, json)) {
            return List.of(message(whole));
        }
        List<InboundMessage> messages = new ArrayList<>();
        long expanded = 0;
        for (int number = 1, end; start < bytes.length; number++, start = end + 1) {
            end = body.indexOf(start, bytes.length, (byte) '\n');
            end = end < 0 ? bytes.length : end;
            byte[] line = trimmed(bytes, start, end);
            if (line.length > 0 && !isObject(line, json)) {
                throw new HttpError(
                        HttpResponseStatus.BAD_REQUEST,
                        "line " + number
                                + " is not a JSON object, so nothing was published; send one object, or one on each line (with curl, by --data-binary), and no array");
            }
            if (line.length > 0) {
                messages.add(message(line));
                expanded += messages.get(messages.size() - 1).size() + EVENT_OVERHEAD_BYTES * (1L + headers.size());
            }
            if (expanded > 4L * limits.maxFrameBytes()) {
                throw new HttpError(
                        HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE,
                        "with the topic and headers of each, the events are too many for one request");
            }
        }
        if (messages.isEmpty()) {
            throw new HttpError(HttpResponseStatus.BAD_REQUEST, "the body is empty; send a JSON object, or JSON Lines");
        }
        return messages;
    }

    private InboundMessage message(byte[] event) {
        InboundMessage message = new InboundMessage(topic, event);
        headers.forEach(message::header);
        return session.check(message);
    }

    private static boolean isObject(byte[] text, JsonScanner json) {
        return text.length > 0 && text[0] == '{' && json.isValid(text, 0, text.length);
    }

    private static byte[] trimmed(byte[] bytes, int start, int end) {
        int from = start;
        int to = end;
        while (from < to && Character.isWhitespace(bytes[from])) {
            from++;
        }
        while (from < to && Character.isWhitespace(bytes[to - 1])) {
            to--;
        }
        return Arrays.copyOfRange(bytes, from, to);
    }
}
