package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.Conversation.FrameType;
import io.sluice.broker.RawClient.Frame;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * What the broker has said on one connection, less what docs/protocol.md leaves open: how events are grouped into frames,
 * how ACKs are joined, the order of refusals, the order among different subscriptions, and the wording of reasons.
 */
final class BrokerAnswers {
    /** Dead letters have gained these since the first recordings. */
    private static final Set<String> NEWER_HEADERS = Set.of("sluice-reason", "sluice-tries");

    /** The answers, in streams that each keep their order. */
    private final Map<String, List<String>> streams = new TreeMap<>();

    private long acknowledged;
    private long credit;

    void add(Frame frame) {
        FrameType type = FrameType.of(frame);
        switch (type) {
            case WELCOME -> append("connection", "WELCOME " + welcome(frame));
            case CLOSE -> append("connection", "CLOSE " + failure(frame));
            case ACK -> {
                acknowledged = frame.number();
                credit += frame.number();
            }
            case REFUSED -> {
                long sequence = frame.number();
                assertThat(sequence).as("a REFUSED comes before its ACK").isGreaterThan(acknowledged);
                append("event " + sequence, "REFUSED " + failure(frame));
            }
            case CONFIRMED, REJECTED -> {
                long id = frame.number();
                String answer = type + " " + id + (type == FrameType.REJECTED ? " " + failure(frame) : "");
                append("requests", answer);
                append("subscription " + id, answer);
            }
            case ENDED -> append("subscription " + frame.number(), "ENDED " + failure(frame));
            case MISSED -> append("gaps", "MISSED " + frame.number());
            case DELIVER, STORED -> {
                while (frame.fields().hasRemaining()) {
                    addEvent(frame, type == FrameType.STORED);
                }
            }
            default -> throw new AssertionError("a broker does not send " + type);
        }
        assertThat(frame.fields().remaining())
                .as("bytes after the fields of " + type)
                .isZero();
    }

    /** Fails as soon as an answer differs from the recorded one at its place, or has none there. */
    void checkIsStartOf(BrokerAnswers recorded) {
        streams.forEach((name, answers) -> {
            List<String> expected = recorded.stream(name);
            assertThat(answers).as(name).isEqualTo(expected.subList(0, Math.min(answers.size(), expected.size())));
        });
        assertThat(acknowledged).as("the last acknowledged event").isLessThanOrEqualTo(recorded.acknowledged);
    }

    boolean hasReached(BrokerAnswers recorded) {
        return acknowledged >= recorded.acknowledged
                && credit >= recorded.credit
                && recorded.streams.keySet().stream()
                        .allMatch(name ->
                                stream(name).size() >= recorded.stream(name).size());
    }

    @Override
    public String toString() {
        return "ACK up to " + acknowledged + " with " + credit + " bytes of credit, and " + streams;
    }

    private List<String> stream(String name) {
        return streams.getOrDefault(name, List.of());
    }

    private void append(String stream, String answer) {
        streams.computeIfAbsent(stream, name -> new ArrayList<>()).add(answer);
    }

    /** An event that is not stored may come in either kind of frame. */
    private void addEvent(Frame frame, boolean hasOffset) {
        String place = "offset " + (hasOffset ? frame.number() : 0) + " flags " + (hasOffset ? frame.number() : 0);
        Collection<Long> ids = new TreeSet<>();
        for (long count = frame.number(); count > 0; count--) {
            assertThat(ids.add(frame.number())).as("an id comes once").isTrue();
        }
        long flags = frame.number();
        List<String> event = new ArrayList<>(List.of(place, "for " + ids, "flags " + flags, frame.text()));
        for (long headers = (flags & 2) == 0 ? 0 : frame.number(); headers > 0; headers--) {
            String name = frame.text();
            String value = frame.text();
            if (!NEWER_HEADERS.contains(name)) {
                event.add(name + "=" + value);
            }
        }
        event.add(hex(frame));
        ids.forEach(id -> append("subscription " + id, event.toString()));
    }

    /** A released client skips an unknown option only if its key is even. */
    private static String welcome(Frame frame) {
        List<Long> fields = new ArrayList<>();
        while (fields.size() < 6) {
            fields.add(frame.number());
        }
        while (frame.fields().hasRemaining()) {
            assertThat(frame.number()).as("the key of a new option").isEven();
            hex(frame);
        }
        return fields.toString();
    }

    private static String failure(Frame frame) {
        String failure = "code " + frame.number() + " retry " + frame.number() + " column " + frame.number();
        assertThat(frame.text()).as("the reason").isNotEmpty();
        return failure;
    }

    private static String hex(Frame frame) {
        byte[] bytes = new byte[(int) frame.number()];
        frame.fields().get(bytes);
        return HexFormat.of().formatHex(bytes);
    }
}
