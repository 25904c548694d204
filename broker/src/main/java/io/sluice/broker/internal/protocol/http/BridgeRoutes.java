package io.sluice.broker.internal.protocol.http;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonGenerator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.admin.Json;
import io.sluice.broker.internal.admin.Search;
import io.sluice.broker.internal.bridge.Batch;
import io.sluice.broker.internal.bridge.BridgeInfo;
import io.sluice.broker.internal.bridge.BridgeSpec;
import io.sluice.broker.internal.bridge.Bridges;
import io.sluice.broker.internal.bridge.Inbox;
import io.sluice.broker.internal.bridge.Outlet;
import io.sluice.broker.internal.bridge.Position;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.routing.PutResult;
import io.sluice.broker.internal.security.User;
import io.sluice.core.internal.codec.RecordReader;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** The routes under {@code /bridges}, and those that another broker's bridge calls. */
final class BridgeRoutes {
    private static final int MAX_DEFINITION_BYTES = 2 << 20;

    private final Bridges bridges;
    private final Outlet outlet;
    private final Inbox inbox;
    private final Limits limits;

    BridgeRoutes(Bridges bridges, Outlet outlet, Inbox inbox, Limits limits) {
        this.bridges = bridges;
        this.outlet = outlet;
        this.inbox = inbox;
        this.limits = limits;
    }

    void list(Request request, Exchange exchange) {
        int most = request.limit();
        String after = request.parameter("after", "");
        Search search = request.search();
        boolean onlyTroubled = request.target().flag("attention");
        List<BridgeInfo> found = bridges.list(exchange.user()).stream()
                .filter(bridge -> bridge.name().compareTo(after) > 0
                        && search.isIn(bridge.name(), bridge.spec().url()))
                .filter(bridge ->
                        !onlyTroubled || bridge.state() != BridgeInfo.State.RUNNING || bridge.deadLetters() > 0)
                .toList();
        exchange.answer(Page.listing(
                "bridges",
                found.subList(0, Math.min(most, found.size())),
                BridgeRoutes::write,
                found.size() > most ? found.get(most - 1).name() : null));
    }

    void get(Request request, Exchange exchange) {
        exchange.answer(Page.object(bridges.get(exchange.user(), request.argument(0)), BridgeRoutes::write));
    }

    void create(Request request, Exchange exchange) {
        User user = exchange.user();
        String name = request.argument(0);
        exchange.read(new WholeBody(
                request,
                MAX_DEFINITION_BYTES,
                "a bridge's definition",
                body -> exchange.answer(
                        bridges.create(user, name, specOf(body.toObject())),
                        isNew -> Page.object(bridges.get(user, name), (bridge, out) -> {
                            write(bridge, out);
                            out.writeBooleanField("created", isNew);
                        }))));
    }

    void delete(Request request, Exchange exchange) {
        exchange.answer(
                bridges.delete(exchange.user(), request.argument(0)),
                warnings -> Page.object(new PutResult(false, warnings), (result, out) -> {
                    out.writeNumberField("deleted", 1);
                    Page.writeWarnings(result, out);
                }));
    }

    void forward(Request request, Exchange exchange) {
        exchange.answer(
                outlet.take(
                                exchange.user(),
                                request.argument(0),
                                after(request),
                                request.parameter("target", ""),
                                request.target().flag("wait"))
                        .thenApply(Outlet.Taken::toBytes),
                bytes -> new Page(HttpResponseStatus.OK, "application/octet-stream", bytes));
    }

    void describeInbox(Request request, Exchange exchange) {
        Inbox.Key key = keyOf(request, exchange);
        exchange.answer(
                inbox.brokerId()
                        .thenCombine(
                                inbox.positions(key.user(), key.bridge()),
                                (id, positions) -> new Json()
                                        .with("broker", id)
                                        .with(
                                                "position",
                                                positions
                                                        .getOrDefault("", Position.START)
                                                        .toString())
                                        .with("max_event_bytes", limits.maxEventBytes())),
                Page::json);
    }

    void receive(Request request, Exchange exchange) {
        Inbox.Key key = keyOf(request, exchange);
        Position expected = after(request);
        exchange.read(new WholeBody(request, limits.maxFrameBytes(), "max-frame", body -> {
            Span bytes = body.unpack();
            Batch batch = Batch.read(new RecordReader(bytes.bytes(), bytes.at(), bytes.length()));
            exchange.checkRate(batch.events().size());
            exchange.answer(
                    inbox.newWriter(exchange.user(), nameIn(request.argument(0)))
                            .write(key, expected, batch.events()),
                    written -> Page.json(
                            new Json().with("position", written.position().toString())));
        }));
    }

    void deleteInbox(Request request, Exchange exchange) {
        Inbox.Key key = keyOf(request, exchange);
        exchange.answer(inbox.forget(key.user(), key.bridge()), done -> Page.count("deleted", 1));
    }

    /** No name of this broker's own bridges starts with a $. */
    private static Inbox.Key keyOf(Request request, Exchange exchange) {
        String id = request.argument(0);
        if (!id.matches(".+:[0-9a-z]{1,16}")) {
            throw HttpError.badRequest("an inbox is named by a bridge's name, a colon, and its broker's id");
        }
        Bridges.checkName(nameIn(id));
        return new Inbox.Key(exchange.user().name(), "$" + id, "");
    }

    private static String nameIn(String id) {
        return id.substring(0, id.lastIndexOf(':'));
    }

    private static Position after(Request request) {
        return Position.parse(request.parameter("after", Position.START.toString()));
    }

    private static BridgeSpec specOf(JsonObject given) {
        given.allowOnly(List.of("from", "to", "into", "topic", "where", "set", "settings"));
        UnaryOperator<String> text = key -> requireNonNullElse(given.text(key), "");
        boolean isPull = !text.apply("from").isEmpty();
        if (isPull != text.apply("to").isEmpty()) {
            throw HttpError.badRequest(
                    "a bridge has either from or to, as in {\"from\":\"kafka://localhost:9092/orders\"}");
        }
        JsonValue nested = given.get("settings");
        JsonObject settings = nested == null ? JsonObject.empty() : JsonObject.parse(nested.source(), "settings");
        return BridgeSpec.of(
                isPull,
                text.apply(isPull ? "from" : "to"),
                text.apply("into"),
                text.apply("topic"),
                text.apply("where"),
                text.apply("set"),
                settings.names().stream()
                        .collect(Collectors.toMap(key -> key, key -> requireNonNullElse(settings.text(key), ""))));
    }

    private static void write(BridgeInfo bridge, JsonGenerator out) throws IOException {
        BridgeSpec spec = bridge.spec();
        out.writeStringField("name", bridge.name());
        out.writeStringField("from", spec.isPull() ? spec.url() : null);
        out.writeStringField("to", spec.isPull() ? null : spec.url());
        writeUnlessEmpty("into", spec.into(), out);
        writeUnlessEmpty("topic", spec.topicPattern(), out);
        writeUnlessEmpty("where", spec.filter(), out);
        writeUnlessEmpty("set", spec.set(), out);
        out.writeStringField("state", bridge.state().name().toLowerCase(Locale.ROOT));
        out.writeNumberField("forwarded", bridge.forwarded());
        out.writeNumberField("looped", bridge.looped());
        out.writeNumberField("dead_letters", bridge.deadLetters());
        out.writeObjectField("lag", bridge.lag());
        writeUnlessEmpty("last_error", bridge.lastError(), out);
    }

    private static void writeUnlessEmpty(String key, String text, JsonGenerator out) throws IOException {
        out.writeStringField(key, text.isEmpty() ? null : text);
    }
}
