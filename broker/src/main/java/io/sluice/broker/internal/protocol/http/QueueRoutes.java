package io.sluice.broker.internal.protocol.http;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.sluice.broker.internal.admin.Search;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.protocol.Envelope;
import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueInfo;
import io.sluice.broker.internal.queue.QueueSpec;
import io.sluice.broker.internal.routing.PutResult;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.PostTargets;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.Webhook;
import io.sluice.client.SluiceException;
import java.io.IOException;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The routes under {@code /queues}. Their argument is the queue's name. */
final class QueueRoutes {
    private final QueueAdmin queues;
    private final PostTargets postTargets;
    private final Limits limits;
    private final Clock clock;

    QueueRoutes(QueueAdmin queues, PostTargets postTargets, Limits limits, Clock clock) {
        this.queues = queues;
        this.postTargets = postTargets;
        this.limits = limits;
        this.clock = clock;
    }

    void list(Request request, Exchange exchange) {
        Search search = request.search();
        boolean onlyTroubled = request.target().flag("attention");
        Predicate<QueueInfo> isWanted = queue -> (!onlyTroubled || needsAttention(queue))
                && search.isIn(
                        queue.name(),
                        queue.owner(),
                        queue.spec().topicPattern(),
                        queue.spec().filter(),
                        requireNonNullElse(queue.spec().set(), ""));
        exchange.answer(
                queues.page(exchange.user(), request.numberAfter(), request.limit(), isWanted),
                page -> Page.listing(
                        "queues", page.queues(), this::write, page.next() == 0 ? null : Long.toString(page.next())));
    }

    void get(Request request, Exchange exchange) {
        exchange.answer(queues.get(exchange.user(), request.argument(0)), queue -> Page.object(queue, this::write));
    }

    void create(Request request, Exchange exchange) {
        User user = exchange.user();
        String name = request.argument(0);
        readDefinition(request, exchange, given -> {
            QueueSpec spec = apply(given, QueueJson.DEFAULT);
            String from = given.textOrInteger("from");
            CompletableFuture<PutResult> created = queues.create(
                    user, name, spec, from == null ? null : Amounts.start(from, clock.currentTimeMillis()));
            exchange.answer(
                    created.thenCompose(unused -> queues.get(user, name)),
                    queue -> Page.object(created.join(), (result, out) -> {
                        write(queue, out);
                        out.writeBooleanField("created", result.isNew());
                        Page.writeWarnings(result, out);
                    }));
        });
    }

    void update(Request request, Exchange exchange) {
        User user = exchange.user();
        String name = request.argument(0);
        readDefinition(request, exchange, given -> {
            if (given.get("from") != null) {
                throw HttpError.badRequest("from is only for a new queue");
            }
            CompletableFuture<PutResult> updated = queues.update(user, name, before -> apply(given, before));
            exchange.answer(
                    updated.thenCompose(unused -> queues.get(user, name)),
                    queue -> Page.object(updated.join(), (result, out) -> {
                        write(queue, out);
                        Page.writeWarnings(result, out);
                    }));
        });
    }

    void delete(Request request, Exchange exchange) {
        exchange.answer(queues.delete(exchange.user(), request.argument(0)), unused -> Page.count("deleted", 1));
    }

    void purge(Request request, Exchange exchange) {
        exchange.answer(queues.purge(exchange.user(), request.argument(0)), events -> Page.count("purged", events));
    }

    void redrive(Request request, Exchange exchange) {
        exchange.answer(queues.redrive(exchange.user(), request.argument(0)), events -> Page.count("redriven", events));
    }

    void peek(Request request, Exchange exchange) {
        String from = request.parameter("from", "0");
        if (!Amounts.isOffset(from)) {
            throw HttpError.badRequest("from is an offset");
        }
        MatchList.Detail detail = request.target().flag("payloads") ? MatchList.Detail.PAYLOADS : MatchList.Detail.IDS;
        User user = exchange.user();
        String name = request.argument(0);
        exchange.answer(
                request.target().flag("dead")
                        ? queues.peekDeadLetters(user, name, Long.parseLong(from), request.limit())
                        : queues.peek(user, name, Long.parseLong(from), request.limit()),
                events -> Page.encoded(out -> out.text("{\"events\":[")
                        .repeat(
                                events.size(),
                                i -> envelopeOf(events.get(i), detail).writeTo(out.text(i == 0 ? "" : ",")))
                        .text("]}")));
    }

    /** A backlog is normal for the MQTT session of a device that sleeps. */
    private boolean needsAttention(QueueInfo queue) {
        boolean isStuck = queue.events() > 0
                && !queue.name().startsWith("$")
                && (queue.activity().consumers() == 0
                        || clock.currentTimeMillis() - queue.oldestMillis() > Request.LONG_WAIT_MILLIS);
        return isStuck
                || queue.isFull()
                || queue.deadLetters() > 0
                || (queue.events() > 0 && !lastFailureOf(queue).isEmpty());
    }

    private void readDefinition(Request request, Exchange exchange, Consumer<JsonObject> whenRead) {
        exchange.read(new WholeBody(
                request,
                limits.maxFrameBytes(),
                "max-frame",
                body -> whenRead.accept(body.asSent().hasRemaining() ? body.toObject() : JsonObject.empty())));
    }

    private QueueSpec apply(JsonObject given, QueueSpec before) {
        QueueSpec after = QueueJson.apply(given, before);
        Webhook webhook = after.settings().webhook();
        // A queue whose host is no longer allowed can still have its other settings changed.
        if (webhook != null && (given.has("post") || given.has("secret"))) {
            postTargets.check(webhook.url(), webhook.secret());
        }
        return after;
    }

    private void write(QueueInfo queue, JsonGenerator out) throws IOException {
        QueueJson.write(queue, lastFailureOf(queue), clock.currentTimeMillis(), out);
    }

    /** A queue whose host is no longer allowed tries nothing, and so would not show why its events wait. */
    private String lastFailureOf(QueueInfo queue) {
        Webhook webhook = queue.effective().webhook();
        try {
            if (webhook != null) {
                postTargets.check(webhook.url(), "");
            }
            return queue.activity().lastFailure();
        } catch (SluiceException refusal) {
            return String.valueOf(refusal.getMessage());
        }
    }

    private static Envelope envelopeOf(QueueAdmin.Peeked peeked, MatchList.Detail detail) {
        MatchList matches = peeked.matches();
        MessageReference reference = peeked.reference();
        Envelope envelope = Envelope.of(peeked.events(), peeked.event(), matches == null ? null : matches.with(detail))
                .add("offset", Long.toString(reference.offset()))
                .add("time", "\"" + Instant.ofEpochMilli(reference.timeMillis()) + "\"")
                .add("failures", Integer.toString(peeked.failures()));
        String reason = peeked.reason();
        return reason == null
                ? envelope
                : envelope.add(
                        "reason",
                        "\"" + new String(JsonStringEncoder.getInstance().quoteAsString(reason)) + "\"");
    }
}
