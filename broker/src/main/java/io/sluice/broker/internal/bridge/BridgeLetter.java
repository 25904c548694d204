package io.sluice.broker.internal.bridge;

import io.sluice.broker.internal.bridge.BridgedEvent.Header;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.queue.DeadLetter;
import io.sluice.broker.internal.security.User;
import io.sluice.core.internal.value.Texts;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The dead letter for an event that a bridge's target can never take. */
final class BridgeLetter {
    private static final String POSITION = "sluice-position";
    private static final int MAX_SHOWN_TOPIC = 1000;

    private BridgeLetter() {}

    /** It has as much of the event as fits: all of it, or its body, or its headers, or nothing. */
    static InboundMessage of(String bridge, BridgedEvent event, String reason, int maxEventBytes) {
        List<Header> own = List.of(
                new Header(DeadLetter.TOPIC, Texts.abbreviate(event.topic(), MAX_SHOWN_TOPIC)),
                new Header(DeadLetter.REASON, reason),
                new Header(DeadLetter.REJECTED_BY, bridge),
                new Header(POSITION, event.position().toString()));
        List<Header> all = Stream.concat(event.headers().stream(), own.stream()).toList();
        BiFunction<List<Header>, byte[], InboundMessage> letter = (headers, body) -> new BridgedEvent(
                        event.position(),
                        DeadLetter.topicOf(bridge),
                        headers,
                        body,
                        event.isRow(),
                        MessageProperties.NONE)
                .toMessage();
        return Stream.of(
                        letter.apply(all, event.body()),
                        letter.apply(own, event.body()),
                        letter.apply(all, new byte[0]))
                .filter(message -> message.fault(maxEventBytes, User.ANYONE) == null)
                .findFirst()
                .orElseGet(() -> letter.apply(own, new byte[0]));
    }
}
