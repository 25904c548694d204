package io.sluice.broker.internal.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.OutboxCursor;
import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.Settlement;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.server.BrokerCore;
import io.sluice.broker.internal.session.Answers;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.JoinSpec;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A client of an {@link EmbeddedBroker} that uses a session directly. Each action returns once the broker is idle again. */
final class EmbeddedSession implements Outbox.Owner {
    /** {@code matches} are the payloads by id, or null. */
    record Received(String body, String topic, long offset, Map<String, String> headers, Map<String, String> matches) {
        /** The digits of its body. */
        int n() {
            return Integer.parseInt(body.replaceAll("\\D", ""));
        }
    }

    /** The id of its one subscription. */
    static final int ID = 1;

    final ClientSession session;

    /** All that it has been told, but events and answers. */
    final List<Outbox.Item> notices = new ArrayList<>();

    private final Runnable runUntilIdle;
    private final Outbox outbox;
    private final OutboxCursor cursor;
    private final List<Received> received = new ArrayList<>();
    private CompletableFuture<Void> answer = new CompletableFuture<>();

    EmbeddedSession(BrokerCore core, User user, SimulatedExecutor loop, Runnable runUntilIdle) {
        this.runUntilIdle = runUntilIdle;
        this.outbox = core.sessions.newOutbox(loop, this);
        this.cursor = new OutboxCursor(outbox);
        cursor.leaveRepliesAsProperties();
        this.session = core.sessions.newSession("test", outbox, loop, this::flush);
        session.setUser(user);
    }

    static InboundMessage event(String topic, int n) {
        return new InboundMessage(topic, ("{\"n\":" + n + "}").getBytes(UTF_8));
    }

    /** The value of a future that must be complete by now. A refusal is thrown. */
    static <T> T resultOf(CompletableFuture<T> future) {
        assertThat(future).isDone();
        try {
            return future.join();
        } catch (CompletionException e) {
            throw (RuntimeException) e.getCause();
        }
    }

    void publish(String topic, int... numbers) {
        IntStream.of(numbers).forEach(n -> publish(event(topic, n)));
    }

    void publish(InboundMessage message) {
        await(outcome -> session.publish(message, null, outcome));
    }

    EmbeddedSession subscribe(SubscriptionSpec spec) {
        return request(() -> session.subscribe(spec, 0));
    }

    EmbeddedSession join(String queue, int window) {
        return request(() -> session.join(new JoinSpec(ID, queue, window, true, false), 0));
    }

    EmbeddedSession request(Runnable call) {
        answer = new CompletableFuture<>();
        call.run();
        run();
        resultOf(answer);
        return this;
    }

    void settle(Received event, Disposition disposition) {
        session.settle(session.consumer(ID), event.offset(), disposition);
        run();
    }

    void step(Received input, InboundMessage... results) {
        await(outcome -> beginStep(input, outcome, results));
    }

    /** Only asks. */
    void beginStep(Received input, CompletionCallback outcome, InboundMessage... results) {
        EventBatch events = new EventBatch();
        Stream.of(results).forEach(result -> result.addTo(events));
        session.acceptAndPublish(
                List.of(new Settlement(session.consumer(ID), input.offset(), Disposition.ACCEPTED)), events, outcome);
        flush();
    }

    /** The events that have come since the last call. */
    List<Received> take() {
        List<Received> taken = List.copyOf(received);
        received.clear();
        return taken;
    }

    Received takeFirst() {
        return received.remove(0);
    }

    Received takeOne() {
        assertThat(received).hasSize(1);
        return take().get(0);
    }

    List<Integer> takeNumbers() {
        return take().stream().map(Received::n).toList();
    }

    /** Accepts events until no more come. */
    List<Received> drain() {
        List<Received> all = new ArrayList<>();
        while (!received.isEmpty()) {
            for (Received event : take()) {
                all.add(event);
                session.settle(session.consumer(ID), event.offset(), Disposition.ACCEPTED);
            }
            run();
        }
        return all;
    }

    List<Integer> drainNumbers() {
        return drain().stream().map(Received::n).toList();
    }

    void close(boolean hasFailed) {
        outbox.close();
        session.close(hasFailed);
        runUntilIdle.run();
    }

    @Override
    public void onOutput() {
        for (Outbox.Item item; !session.isClosed() && (item = cursor.nextItem()) != null; ) {
            if (cursor.hasDelivery()) {
                read(cursor.nextDelivery());
                continue;
            }
            session.onRead(item);
            if (item instanceof Answers answers) {
                completing(answer).accept(answers.rejection(answers.size() - 1));
            } else {
                notices.add(item);
            }
        }
        outbox.afterWrite(false, 0);
    }

    @Override
    public void onTooSlow(String reason) {
        throw new AssertionError(reason);
    }

    private void read(Delivery delivery) {
        Map<String, String> headers = new TreeMap<>();
        Events.forEachHeader(delivery.events(), delivery.event(), headers::put);

        received.add(new Received(
                UTF_8.decode(delivery.body()).toString(),
                delivery.events().topic(delivery.event()),
                delivery.offset(),
                headers,
                SetModel.shownIn(delivery)));
    }

    private void await(Consumer<CompletionCallback> call) {
        CompletableFuture<Void> outcome = new CompletableFuture<>();
        call.accept(completing(outcome));
        run();
        resultOf(outcome);
    }

    private static CompletionCallback completing(CompletableFuture<Void> future) {
        return refusal -> {
            if (refusal == null) {
                future.complete(null);
            } else {
                future.completeExceptionally(refusal);
            }
        };
    }

    private void flush() {
        session.flush();
    }

    private void run() {
        flush();
        runUntilIdle.run();
    }
}
