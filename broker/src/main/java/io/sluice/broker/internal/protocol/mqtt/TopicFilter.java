package io.sluice.broker.internal.protocol.mqtt;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.mqtt.MqttProperties;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.protocol.ClientText;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A topic filter, taken apart: {@code [$share/NAME/][$where/FILTER/]PATTERN}.
 *
 * @param share empty unless it is a shared subscription
 */
record TopicFilter(String share, String pattern, String selector) {
    private static final String SHARE = "$share/";
    private static final String WHERE = "$where/";

    /** Throws {@link SluiceException} for a bad one. {@code property} is the packet's selector, if it has one. */
    static TopicFilter parse(String written, @Nullable String property) {
        String share = "";
        String selector = property;
        String rest = written;
        while (rest.startsWith(SHARE) || rest.startsWith(WHERE) || rest.equals("$where") || rest.equals("$share")) {
            String[] parts = rest.split("/", 3);
            if (parts.length < 3 || !parts[1].matches("[^+#]+")) {
                throw new SluiceException(
                        Code.BAD_TOPIC,
                        false,
                        "write $share/NAME/TOPIC or $where/FILTER/TOPIC, with any /, + and # of the filter percent-encoded");
            }
            if (rest.startsWith(SHARE) ? !share.isEmpty() : selector != null) {
                throw new SluiceException(Code.BAD_FILTER, false, "a subscription has one filter and one share name");
            }
            if (rest.startsWith(SHARE)) {
                share = parts[1];
            } else {
                selector = ClientText.percentDecoded(new String(parts[1].getBytes(UTF_8), ISO_8859_1), "the filter");
            }
            rest = parts[2];
        }
        if (rest.matches("(?is)\\$(where|filter|selector)/.*")) {
            throw new SluiceException(Code.BAD_TOPIC, false, "a filter is written $where/FILTER/TOPIC");
        }
        return new TopicFilter(share, rest, selector == null ? "" : selector);
    }

    /** The filter in a SUBSCRIBE's user properties, or null. */
    static @Nullable String selectorOf(MqttProperties properties) {
        List<MqttProperties.StringPair> given = Packets.userProperties(properties).stream()
                .filter(pair -> pair.key.strip().matches("(?i)selector|filter|\\$?where"))
                .toList();
        if (given.size() > 1 || !given.stream().allMatch(pair -> pair.key.matches("selector|\\$where"))) {
            throw new SluiceException(
                    Code.BAD_FILTER, false, "give one filter, in the user property 'selector' or '$where'");
        }
        return given.isEmpty() ? null : given.get(0).value;
    }

    boolean isShared() {
        return !share.isEmpty();
    }

    /** A leading wildcard does not reach the topics that start with $ [MQTT-4.7.2-1]. */
    boolean hides(Delivery delivery) {
        return (pattern.startsWith("#") || pattern.startsWith("+"))
                && delivery.topic().get() == '$';
    }
}
