package io.sluice.broker.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.core.internal.read.EventBatch;
import java.io.ByteArrayOutputStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class EnvelopeTest {
    @Test
    void hasTheTopicTheHeadersAndTheBodyOnOneLine() {
        InboundMessage event = new InboundMessage("a/\"b\"", "{\r\n\"é\": 1\n}".getBytes(UTF_8))
                .header("k", "v\n")
                .header("l", "")
                .properties(MessageProperties.NONE);
        assertEquals(
                "{\"topic\":\"a/\\\"b\\\"\",\"headers\":{\"k\":\"v\\n\",\"l\":\"\"},\"body\":{\"é\": 1},\"failures\":2}",
                text(envelope(event, null).add("failures", "2")));
    }

    @Test
    void aBodyThatIsNotJsonBecomesAString() {
        assertEquals(
                "{\"topic\":\"t\",\"headers\":{},\"body\":\"\ufffdP\\n\"}",
                text(envelope(new InboundMessage("t", new byte[] {(byte) 0x89, 'P', '\n'}), null)));
        assertEquals(
                "{\"topic\":\"t\",\"headers\":{},\"body\":[\"\ufffd\"]}",
                text(envelope(new InboundMessage("t", new byte[] {'[', '"', (byte) 0xFF, '"', ']'}), null)));
        assertEquals(
                "{\"topic\":\"t\",\"headers\":{},\"body\":\"\"}",
                text(envelope(new InboundMessage("t", new byte[0]), null)));
    }

    @Test
    void hasPayloadsOnlyOnRequestAndOnlyForTheFiltersThatHaveOne() {
        MatchList matches = matchList("a", "", "b\"é", "{\n\"to\":1}", "c", "2");
        InboundMessage event = new InboundMessage("t", "{}".getBytes(UTF_8), true);
        String start = "{\"topic\":\"t\",\"headers\":{},\"row\":true,\"body\":{},\"matches\":[\"a\",\"b\\\"é\",\"c\"]";
        assertEquals(start + "}", text(envelope(event, matches.with(MatchList.Detail.IDS))));
        assertEquals(start + ",\"payloads\":{\"b\\\"é\":{\"to\":1},\"c\":2}}", text(envelope(event, matches)));
    }

    @Test
    void aLongOneIsWrittenInSmallChunks() {
        String[] idsAndPayloads = new String[4000];
        for (int i = 0; i < idsAndPayloads.length; i += 2) {
            idsAndPayloads[i] = "\"ü" + i;
            idsAndPayloads[i + 1] = i % 3 == 0 ? "" : "[" + i + "]";
        }
        Envelope envelope =
                envelope(new InboundMessage("t", "é\n".repeat(5000).getBytes(UTF_8)), matchList(idsAndPayloads));
        FrameEncoder encoder = new FrameEncoder();
        encoder.append(envelope::writeTo);
        ByteBuf all = Unpooled.buffer();
        while (encoder.hasMore()) {
            int before = all.readableBytes();
            encoder.fill(all, 50);
            assertTrue(all.readableBytes() - before < 100);
        }
        assertEquals(text(envelope), all.toString(UTF_8));
        assertEquals(envelope.length(), all.readableBytes());
    }

    private static MatchList matchList(String... idsAndPayloads) {
        ByteArrayOutputStream entries = new ByteArrayOutputStream();
        for (int i = 0; i < idsAndPayloads.length; i += 2) {
            entries.writeBytes(MatchList.entry(idsAndPayloads[i], idsAndPayloads[i + 1]));
        }
        return new MatchList(entries.toByteArray(), idsAndPayloads.length / 2);
    }

    private static Envelope envelope(InboundMessage event, @Nullable MatchList matches) {
        EventBatch events = new EventBatch();
        event.addTo(events);
        return Envelope.of(events, 0, matches);
    }

    private static String text(Envelope envelope) {
        return new String(envelope.toBytes(), UTF_8);
    }
}
