package io.sluice.broker.internal.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.SystemTopics;
import io.sluice.broker.internal.session.ConnectionInfo;
import io.sluice.broker.internal.session.Connections;
import io.sluice.core.internal.read.EventBatch;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Publishes the broker's own events under {@code $SYS}: its figures, and the comings and goings of clients. While no
 * binding names {@code $SYS}, it does nothing.
 */
public final class SystemEvents {
    private static final long FIGURES_MILLIS = 5000;

    /** A new subscriber gets the figures after this long, so that many new ones cause only one round. */
    private static final long SOON_MILLIS = 200;

    /** Further events are dropped and counted, since they have no publisher to hold or refuse. */
    private static final long MAX_WAITING_BYTES = 8 << 20;

    // Figures are soon out of date, so they are not kept for an MQTT session that is offline.
    private static final MessageProperties FIGURE =
            new MessageProperties(0, false, false, 0, MessageProperties.BROKER, null, null, null);
    private static final MessageProperties NOTICE =
            new MessageProperties(1, false, false, 0, MessageProperties.BROKER, null, null, null);

    private final Router router;
    private final PublishQueue queue;
    private final Inspector inspector;
    private final Meters meters;
    private final Clock clock;
    private final SerialExecutor timers;

    private final AtomicBoolean isRoundDueSoon = new AtomicBoolean();

    /** Only the timers' thread uses this. */
    private @Nullable Future<?> nextRound;

    // The events that gather while a batch is on its way.
    private List<InboundMessage> waiting = new ArrayList<>();
    private long waitingBytes;
    private boolean isPublishing;

    public SystemEvents(Router router, Inspector inspector, Meters meters, Clock clock, SerialExecutor timers) {
        this.router = router;
        this.queue = router.newQueue();
        this.inspector = inspector;
        this.meters = meters;
        this.clock = clock;
        this.timers = timers;
    }

    public void start(Connections connections) {
        connections.listen(this::onChange);
        router.onSystemBinding(this::publishFiguresSoon);
        if (router.hasSystemBindings()) {
            publishFiguresSoon();
        }
    }

    private void onChange(
            Connections.Change change,
            Supplier<ConnectionInfo> connection,
            @Nullable String reason,
            @Nullable String detail) {
        if (router.hasSystemBindings()) {
            String name = change.name().toLowerCase(Locale.ROOT);
            publish(
                    "connections/" + name,
                    NOTICE,
                    Clients.identify(connection.get())
                            .with("event", name)
                            .with("reason", reason)
                            .with("detail", detail == null ? null : Log.oneLine(detail))
                            .with(
                                    "time",
                                    Instant.ofEpochMilli(clock.currentTimeMillis())
                                            .toString()));
        }
    }

    private void publishFiguresSoon() {
        if (isRoundDueSoon.compareAndSet(false, true)) {
            Future<?> unused = timers.schedule(
                    () -> {
                        isRoundDueSoon.set(false);
                        publishFigures();
                    },
                    SOON_MILLIS);
        }
    }

    private void publishFigures() {
        if (nextRound != null) {
            nextRound.cancel(false);
        }
        if (router.hasSystemBindings()) {
            nextRound = timers.schedule(this::publishFigures, FIGURES_MILLIS);
            inspector.figures(figures -> figures.forEach((topic, value) -> publish("broker/" + topic, FIGURE, value)));
        }
    }

    private synchronized void publish(String topic, MessageProperties properties, Object body) {
        if (waitingBytes > MAX_WAITING_BYTES) {
            meters.dropped.add("system", 1);
            return;
        }
        InboundMessage event = new InboundMessage(
                        SystemTopics.ROOT + "/" + topic, body.toString().getBytes(UTF_8))
                .properties(properties);
        waiting.add(event);
        waitingBytes += event.size();
        if (!isPublishing) {
            isPublishing = true;
            timers.execute(this::flush);
        }
    }

    private void flush() {
        List<InboundMessage> events = takeWaiting();
        if (!events.isEmpty()) {
            PublishBatch batch = router.newBatch(new EventBatch(), PublishBatch.Kind.SYSTEM, null);
            events.forEach(batch::add);
            queue.add(batch, refusals -> timers.execute(this::flush));
        }
    }

    private synchronized List<InboundMessage> takeWaiting() {
        List<InboundMessage> taken = waiting;
        waiting = new ArrayList<>();
        waitingBytes = 0;
        isPublishing = !taken.isEmpty();
        return taken;
    }
}
