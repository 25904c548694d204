package io.sluice.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.internal.EventLayout;
import io.sluice.client.internal.FrameReader;
import io.sluice.client.internal.Wire;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Decodes deliveries and runs the user's handlers, off the network thread so that they may take their time. */
final class HandlerThread {
    /** Beyond this backlog the client stops reading, which pushes back on the broker. */
    private static final long MAX_BACKLOG_BYTES = 2 << 20;

    /** An answer comes behind the deliveries sent before it, and a handler may be waiting for that answer. */
    private static final long MAX_BACKLOG_BYTES_AWAITING_ANSWER = 64 << 20;

    private static final long FRAME_OVERHEAD = 64;
    private static final int MESSAGES_TOGETHER = 32;

    private final BlockingQueue<Runnable> tasks = new LinkedBlockingQueue<>();
    private final AtomicLong backlogBytes = new AtomicLong();
    private final Thread thread = new Thread(this::run, "sluice-client-handlers");
    private final SubscriptionTable subscriptions;
    private final ConnectionListener listener;
    private final Runnable whenDrained;
    private final EventLayout layout = new EventLayout();
    private final List<Message> messages = new ArrayList<>();
    private final List<Subscription> reached = new ArrayList<>();
    private volatile boolean dropsMessages;
    private boolean stopped;

    /** The event that is being handled, if it is to be acknowledged afterwards. */
    private volatile @Nullable Message inHand;

    /** Completes once the stored event that is being handled has been dealt with. */
    private volatile CompletableFuture<Void> handled = CompletableFuture.completedFuture(null);

    private String topic = "";
    private byte[] topicBytes = {};

    HandlerThread(SubscriptionTable subscriptions, ConnectionListener listener, Runnable whenDrained) {
        this.subscriptions = subscriptions;
        this.listener = listener;
        this.whenDrained = whenDrained;
    }

    void start() {
        thread.start();
    }

    boolean isCurrent() {
        return Thread.currentThread().equals(thread);
    }

    boolean hasRoom(boolean awaitingAnswer) {
        return backlogBytes.get() < (awaitingAnswer ? MAX_BACKLOG_BYTES_AWAITING_ANSWER : MAX_BACKLOG_BYTES);
    }

    /** Runs a task after the messages received so far have been handled. */
    void execute(Runnable task) {
        tasks.add(task);
    }

    void deliver(FrameReader frame) {
        long cost = frame.array().length + FRAME_OVERHEAD;
        backlogBytes.addAndGet(cost);
        execute(() -> {
            try {
                while (frame.hasMore() && !dropsMessages) {
                    handleSome(frame);
                }
            } finally {
                long left = backlogBytes.addAndGet(-cost);
                if (left <= MAX_BACKLOG_BYTES / 2 && left + cost > MAX_BACKLOG_BYTES / 2) {
                    whenDrained.run();
                }
            }
        });
    }

    boolean owesAck() {
        return !handled.isDone();
    }

    /** Call it after silencing, or the handler may take another event. */
    CompletableFuture<Void> afterEventInHand() {
        return isCurrent() ? CompletableFuture.completedFuture(null) : handled;
    }

    /** For a handler that ends a subscription, or with null all of them, before it returns. */
    void ackEventInHand(@Nullable Subscription ending) {
        Message message = inHand;
        if (message != null && (ending == null || message.subscriptions().contains(ending))) {
            inHand = null;
            message.ack();
        }
    }

    void dropMessages() {
        dropsMessages = true;
    }

    boolean dropsMessages() {
        return dropsMessages;
    }

    /** Ends the thread after the tasks given so far. */
    void finish() {
        execute(() -> stopped = true);
    }

    void awaitEnd(Duration timeout) throws InterruptedException {
        thread.join(timeout.toMillis());
    }

    private void run() {
        while (!stopped) {
            try {
                tasks.take().run();
            } catch (InterruptedException e) {
                // The interrupt was a handler's own affair; this thread ends with its client.
            } catch (RuntimeException | Error e) {
                report(e);
            }
        }
    }

    /** With many subscriptions, each is a cache miss. Looking at those of several messages first lets the misses overlap. */
    private void handleSome(FrameReader frame) {
        int count = 0;
        try {
            for (; count < MESSAGES_TOGETHER && frame.hasMore(); count++) {
                messages.add(read(frame));
            }
        } finally {
            int wanted = 0;
            for (int i = 0; i < reached.size(); i++) {
                wanted += reached.get(i).silenced ? 0 : 1;
            }
            for (int i = 0; i < count && wanted > 0; i++) {
                handle(messages.get(i));
            }
            messages.clear();
            reached.clear();
        }
    }

    private void handle(Message message) {
        for (int i = 0; i < message.subscriptions().size() && !dropsMessages; i++) {
            Subscription subscription = message.subscriptions().get(i);
            try {
                if (subscription.isNamed()) {
                    handleAndSettle(subscription, message);
                } else if (!subscription.silenced) {
                    subscription.handler.accept(message);
                }
            } catch (Throwable e) {
                report(e);
            }
        }
    }

    /** If the handler throws, a group tries another member. A durable subscription keeps the event for its next connection. */
    private void handleAndSettle(Subscription subscription, Message message) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        handled = done;
        try {
            if (!subscription.silenced && !dropsMessages) {
                inHand = subscription.acksItself ? message : null;
                subscription.handler.accept(message);
                ackEventInHand(subscription);
            }
        } finally {
            if (inHand != null && subscription.isInGroup()) {
                message.nack();
            }
            inHand = null;
            done.complete(null);
        }
    }

    private void report(Throwable error) {
        try {
            listener.onError(error);
        } catch (RuntimeException | Error e) {
            thread.getUncaughtExceptionHandler().uncaughtException(thread, e);
        }
    }

    private Message read(FrameReader frame) {
        long offset = frame.type() == Wire.DELIVER ? 0 : frame.varlong();
        int flags = frame.type() == Wire.DELIVER ? 0 : frame.varint();
        List<Subscription> matched = readSubscriptions(frame, frame.type() == Wire.MATCHED ? 1 : frame.varint());
        Matches matches = frame.type() == Wire.MATCHED ? Matches.read(frame) : Matches.NONE;
        byte[] bytes = frame.array();
        layout.read(frame);
        if (!Arrays.equals(
                topicBytes, 0, topicBytes.length, bytes, layout.topicAt, layout.topicAt + layout.topicLength)) {
            topicBytes = Arrays.copyOfRange(bytes, layout.topicAt, layout.topicAt + layout.topicLength);
            topic = new String(topicBytes, UTF_8);
        }
        byte[] body = Arrays.copyOfRange(bytes, layout.bodyAt, layout.bodyAt + layout.bodyLength);
        return new Message(
                topic,
                topicBytes,
                layout.headerCount == 0 ? Map.of() : readHeaders(bytes),
                body,
                layout.row,
                matched,
                matches,
                offset,
                (flags & Wire.REDELIVERED) != 0);
    }

    private List<Subscription> readSubscriptions(FrameReader frame, int count) {
        int first = reached.size();
        for (int i = 0; i < count; i++) {
            Subscription subscription = subscriptions.get(frame.varint());
            if (subscription != null) {
                reached.add(subscription);
            }
        }
        return reached.size() - first == 1
                ? List.of(reached.get(first))
                : List.copyOf(reached.subList(first, reached.size()));
    }

    private Map<String, String> readHeaders(byte[] bytes) {
        Map<String, String> headers = new LinkedHashMap<>();
        int[] spans = layout.headers;
        for (int i = 0; i < 4 * layout.headerCount; i += 4) {
            headers.put(
                    new String(bytes, spans[i], spans[i + 1], UTF_8),
                    new String(bytes, spans[i + 2], spans[i + 3], UTF_8));
        }
        return Collections.unmodifiableMap(headers);
    }
}
