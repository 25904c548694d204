package io.sluice.broker.internal.protocol.http;

import com.fasterxml.jackson.core.JsonGenerator;
import io.sluice.broker.internal.admin.Search;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.protocol.Envelope;
import io.sluice.broker.internal.protocol.FrameEncoder;
import io.sluice.broker.internal.routing.PutResult;
import io.sluice.broker.internal.rule.RuleInfo;
import io.sluice.broker.internal.rule.Rules;
import io.sluice.broker.internal.rule.Trace;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.value.Value;
import io.sluice.rules.internal.state.Totals;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The routes under {@code /rules}, whose argument is the rule's name, and {@code /trace}. */
final class RuleRoutes {
    private final Rules rules;
    private final Limits limits;
    private final Clock clock;

    RuleRoutes(Rules rules, Limits limits, Clock clock) {
        this.rules = rules;
        this.limits = limits;
        this.clock = clock;
    }

    void list(Request request, Exchange exchange) {
        int most = request.limit();
        Search search = request.search();
        boolean onlyTroubled = request.target().flag("attention");
        List<RuleInfo> found = rules.list(exchange.user(), request.parameter("after", ""))
                .filter(rule -> search.isIn(rule.name(), rule.owner(), rule.statement()))
                .filter(rule -> !onlyTroubled
                        || rule.isBlocked()
                        || rule.totals().failed + rule.totals().late > 0
                        || rule.lagMillis() > Request.LONG_WAIT_MILLIS)
                .limit(most + 1L)
                .toList();
        List<RuleInfo> page = found.subList(0, Math.min(most, found.size()));
        exchange.answer(
                CompletableFuture.completedFuture(page),
                all -> Page.listing(
                        "rules",
                        all,
                        RuleRoutes::write,
                        found.size() > most ? all.get(most - 1).name() : null));
    }

    void get(Request request, Exchange exchange) {
        exchange.answer(
                CompletableFuture.completedFuture(rules.get(exchange.user(), request.argument(0))),
                rule -> Page.object(rule, RuleRoutes::write));
    }

    void create(Request request, Exchange exchange) {
        User user = exchange.user();
        String name = request.argument(0);
        exchange.read(new WholeBody(request, limits.maxFrameBytes(), "max-frame", body -> {
            JsonObject given = body.toObject();
            given.allowOnly(List.of("statement", "from"));
            String statement = given.text("statement");
            String from = given.textOrInteger("from");
            if (statement == null) {
                throw HttpError.badRequest(
                        "a rule needs a statement, as in {\"statement\":\"SELECT * WHERE price > 5\"}");
            }
            CompletableFuture<PutResult> created = rules.create(
                    user, name, statement, from == null ? null : Amounts.start(from, clock.currentTimeMillis()));
            exchange.answer(
                    created.thenApply(unused -> rules.get(user, name)),
                    rule -> Page.object(created.join(), (result, out) -> {
                        write(rule, out);
                        out.writeBooleanField("created", result.isNew());
                        Page.writeWarnings(result, out);
                    }));
        }));
    }

    void delete(Request request, Exchange exchange) {
        exchange.answer(rules.delete(exchange.user(), request.argument(0)), unused -> Page.count("deleted", 1));
    }

    void trace(Request request, Exchange exchange) {
        if (!Amounts.isOffset(request.argument(0))) {
            throw HttpError.badRequest("a trace starts from an event's offset, as in /trace/42");
        }
        exchange.answer(
                rules.trace(exchange.user(), Long.parseLong(request.argument(0))),
                trace -> Page.encoded(out -> out.text("{\"events\":[")
                        .repeat(trace.nodes().size(), i -> write(trace.nodes().get(i), out.text(i == 0 ? "" : ",")))
                        .text("],\"complete\":" + trace.isComplete() + "}")));
    }

    private static void write(Trace.Node node, FrameEncoder out) {
        EventBatch event = node.event();
        if (event == null) {
            out.text("{\"offset\":" + node.offset() + ",\"depth\":" + node.depth() + ",\"kept\":false}");
        } else {
            Envelope.of(event, 0, null)
                    .add("offset", Long.toString(node.offset()))
                    .add("depth", Integer.toString(node.depth()))
                    .add("kept", "true")
                    .writeTo(out);
        }
    }

    private static void write(RuleInfo rule, JsonGenerator out) throws IOException {
        Totals totals = rule.totals();
        out.writeStringField("name", rule.name());
        out.writeStringField("owner", rule.owner().isEmpty() ? null : rule.owner());
        out.writeStringField("statement", rule.statement());
        out.writeNumberField("input", totals.inputs);
        out.writeNumberField("output", totals.rows);
        out.writeNumberField("lag", rule.lag());
        out.writeNumberField("lag_seconds", rule.lagMillis() / 1e3);
        out.writeNumberField("keys", totals.keys);
        out.writeNumberField("late", totals.late);
        out.writeNumberField("failed", totals.failed);
        out.writeNumberField("state_bytes", totals.stateBytes);
        out.writeStringField(
                "watermark",
                totals.watermark == Totals.NO_TIME
                        ? null
                        : new Value.Time(totals.watermark).toInstant().toString());
        out.writeBooleanField("backfilling", rule.isBackfilling());
        out.writeBooleanField("blocked", rule.isBlocked());
        out.writeStringField("last_failure", rule.lastFailure().isEmpty() ? null : rule.lastFailure());
    }
}
