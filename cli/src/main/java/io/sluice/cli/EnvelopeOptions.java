package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.cli.internal.io.Failure;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.EventLayout;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Option;

/** The topic and the headers of an event. */
final class EnvelopeOptions {
    static final String DEFAULT_TOPIC = "events";

    @Option(names = "--topic", paramLabel = "TOPIC", description = "The topic. Default: events.")
    private String topic = DEFAULT_TOPIC;

    @Option(names = "--header", paramLabel = "K=V", description = "A header; may be repeated.")
    private Map<String, String> headers = new LinkedHashMap<>();

    String topic() {
        return checked(topic);
    }

    /** Throws {@link Failure} unless an event can have this topic. */
    static String checked(String topic) {
        byte[] bytes = topic.getBytes(UTF_8);
        SluiceException fault = EventLayout.topicFault(bytes, 0, bytes.length);
        if (fault != null) {
            throw new Failure(Failure.WRONG_CALL, fault.getMessage());
        }
        return topic;
    }

    Map<String, String> headers() {
        if (headers.containsKey("")) {
            throw new Failure(Failure.WRONG_CALL, "--header needs a name before the =");
        }
        return headers;
    }
}
