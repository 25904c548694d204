package io.sluice.cli;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.protocol.Envelope;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.MatchWriter;
import io.sluice.cli.internal.io.Results;
import io.sluice.cli.internal.io.Stdout;
import io.sluice.client.Message;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.JsonScanner;
import io.sluice.core.internal.util.Ints;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What {@code sub} prints for an event. One thread at a time may use it. */
final class EventWriter {
    private final Stdout out;
    private final OutputOptions options;
    private final @Nullable Results results;
    private final JsonScanner json = new JsonScanner();
    private final SortedMap<String, Long> setCounts = new TreeMap<>();

    /** {@code results} is for the filters of a file, and otherwise null. */
    EventWriter(Stdout out, OutputOptions options, @Nullable Results results) {
        this.out = out;
        this.options = options;
        this.results = results;
    }

    /** Has a set's filter appear among the counts even if it never matches. */
    void expect(String id) {
        setCounts.put(id, 0L);
    }

    /** {@code number} counts the events from 1, and {@code filters} are the places in the file of those that matched. */
    void write(long number, Message message, Ints filters) {
        if (results != null) {
            byte[] body = asJson(message);
            results.add(number, filters.items, 0, filters.size, body, 0, body.length);
        } else if (options.form == null || options.form == Results.Form.EVENTS) {
            writeLine(message);
        } else if (message.matches().isEmpty()) {
            // Or it would be acknowledged without a trace.
            throw new Failure(
                    Failure.FAILED,
                    "the event at offset " + message.offset()
                            + " came through no filter set; read it without --output");
        } else if (options.form == Results.Form.PAIRS) {
            ids(message).forEach(id -> out.write(number + "\t" + id).write('\n'));
        } else {
            message.matches().forEach(id -> setCounts.merge(id, 1L, Long::sum));
        }
    }

    void finish() {
        if (results != null) {
            results.finish();
        }
        setCounts.forEach((id, count) -> out.write(id + "\t" + count).write('\n'));
    }

    void flush() {
        out.flush();
    }

    private void writeLine(Message message) {
        if (options.offsets) {
            out.write(message.offset() == 0 ? "-" : Long.toString(message.offset()))
                    .write('\t');
        }
        boolean hasMatches = !message.matches().isEmpty();
        Map<String, String> payloads = options.payloads ? message.payloads() : null;
        if (options.raw) {
            out.write(message.body());
        } else if (options.envelope) {
            byte[] envelope = envelopeOf(message);
            out.write(envelope, 0, envelope.length - 1);
            (hasMatches ? MatchWriter.members(ids(message), payloads, out.write(',')) : out).write('}');
        } else if (hasMatches || options.form != null) {
            MatchWriter.members(ids(message), payloads, out.write('{')).write(",\"event\":");
            writeBody(message).write('}');
        } else {
            writeBody(message);
        }
        out.write('\n');
    }

    private Stdout writeBody(Message message) {
        byte[] body = asJson(message);
        return out.writeOnOneLine(body, 0, body.length);
    }

    private byte[] asJson(Message message) {
        byte[] body = message.body();
        return json.isValid(body, 0, body.length) ? body : MatchWriter.asString(body);
    }

    /** The broker sends them in no particular order. */
    private static List<String> ids(Message message) {
        return message.matches().stream().sorted().toList();
    }

    /** By the broker's own encoder, so that the two cannot differ. */
    private static byte[] envelopeOf(Message message) {
        EventBatch events = new EventBatch();
        InboundMessage event = new InboundMessage(message.topic(), message.body(), message.isRow());
        message.headers().forEach(event::header);
        event.addTo(events);
        return Envelope.of(events, 0, null).toBytes();
    }
}
