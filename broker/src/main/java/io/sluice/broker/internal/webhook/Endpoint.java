package io.sluice.broker.internal.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.security.PostTargets;
import io.sluice.broker.internal.security.SigningKey;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.Webhook;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.Base64;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Where and how one queue posts. For any thread. */
final class Endpoint {
    private static final long USUAL_TIMEOUT_MILLIS = TimeUnit.SECONDS.toMillis(30);
    private static final long MAX_TIMEOUT_MILLIS = TimeUnit.MINUTES.toMillis(5);

    private final QueueDefinition queue;
    private final URI url;
    private final String origin;
    private final @Nullable SigningKey key;
    private final long timeoutMillis;

    /** The queue's webhook must have been checked. An ack timeout of 0 stands for none. */
    Endpoint(QueueDefinition queue, long ackTimeoutMillis) {
        Webhook webhook = requireNonNull(queue.settings().webhook());
        this.queue = queue;
        this.url = URI.create(webhook.url());
        this.origin = PostTargets.originOf(webhook.url());
        this.key = webhook.secret().isEmpty() ? null : SigningKey.ofStandard(webhook.secret());
        this.timeoutMillis =
                ackTimeoutMillis == 0 ? USUAL_TIMEOUT_MILLIS : Math.min(ackTimeoutMillis, MAX_TIMEOUT_MILLIS);
    }

    String queue() {
        return queue.name();
    }

    String owner() {
        return queue.owner();
    }

    boolean isExclusive() {
        return queue.kind() == QueueDefinition.Kind.DURABLE;
    }

    /** The part of the URL that may be shown. */
    String origin() {
        return origin;
    }

    String host() {
        return url.getHost().toLowerCase(Locale.ROOT);
    }

    /** For a whole post, from the name's lookup to the answer. */
    long timeoutMillis() {
        return timeoutMillis;
    }

    /** Takes a few passes over the body. */
    HttpRequest request(PostBody body, long nowMillis) {
        Delivery event = body.delivery();
        String id = PostHeaders.idOf(queue.name(), event);
        String timestamp = Long.toString(TimeUnit.MILLISECONDS.toSeconds(nowMillis));
        HttpRequest.Builder request = HttpRequest.newBuilder(url)
                .header("user-agent", "Sluice")
                .header("webhook-id", id)
                .header("webhook-timestamp", timestamp);
        if (key != null) {
            request.header("webhook-signature", key.signAsStandard(id, timestamp, body::forEachChunk));
        }
        String login = url.getUserInfo();
        if (login != null) {
            byte[] pair = (login.contains(":") ? login : login + ":").getBytes(UTF_8);
            request.header("authorization", "Basic " + Base64.getEncoder().encodeToString(pair));
        }
        PostHeaders.describe(queue.name(), event).forEach(request::header);
        return request.POST(body.publisher()).build();
    }
}
