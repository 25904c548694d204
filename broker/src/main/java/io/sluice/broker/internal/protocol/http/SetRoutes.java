package io.sluice.broker.internal.protocol.http;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.admin.Json;
import io.sluice.broker.internal.admin.Search;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.protocol.MatchJson;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.sets.FilterSets;
import io.sluice.broker.internal.sets.SetLoad;
import io.sluice.broker.internal.store.StoredFilter;
import io.sluice.client.SluiceException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The routes under {@code /sets}. Their first argument is the set's name, and their second a filter's id. */
final class SetRoutes {
    /** The topic of an event that is matched without one. */
    private static final String MATCHED_TOPIC = "match";

    private final FilterSets sets;
    private final Limits limits;
    private final Clock clock;

    SetRoutes(FilterSets sets, Limits limits, Clock clock) {
        this.sets = sets;
        this.limits = limits;
        this.clock = clock;
    }

    void list(Request request, Exchange exchange) {
        int limit = request.limit();
        Search search = request.search();
        List<FilterSets.SetInfo> found = sets.list(exchange.user(), request.parameter("after", ""))
                .filter(set -> search.isIn(set.name(), set.owner()))
                .limit(limit + 1L)
                .toList();
        String next = found.size() > limit ? found.get(limit - 1).name() : null;
        exchange.answer(
                Page.listing("sets", found.subList(0, Math.min(limit, found.size())), FilterJson::writeSet, next));
    }

    void get(Request request, Exchange exchange) {
        exchange.answer(Page.object(sets.info(exchange.user(), request.argument(0)), FilterJson::writeSet));
    }

    void drop(Request request, Exchange exchange) {
        exchange.answer(sets.drop(exchange.user(), request.argument(0)), filters -> Page.count("deleted", filters));
    }

    void listFilters(Request request, Exchange exchange) {
        exchange.answer(
                sets.page(exchange.user(), request.argument(0), request.parameter("after", ""), request.limit()),
                page -> Page.listing("filters", page.filters(), FilterJson::write, page.next()));
    }

    void getFilter(Request request, Exchange exchange) {
        exchange.answer(
                sets.get(exchange.user(), request.argument(0), request.argument(1)),
                filter -> Page.object(filter, FilterJson::write));
    }

    void putFilter(Request request, Exchange exchange) {
        exchange.read(new WholeBody(request, limits.maxFrameBytes(), "max-frame", body -> {
            StoredFilter filter = FilterJson.read(body.toObject(), request.argument(1), "#", clock.currentTimeMillis());
            exchange.answer(
                    sets.put(exchange.user(), request.argument(0), filter),
                    result -> Page.json(new Json()
                            .with("id", filter.id())
                            .with("created", result.isNew())
                            .withAny("warnings", result.warnings())));
        }));
    }

    void deleteFilter(Request request, Exchange exchange) {
        exchange.answer(
                sets.delete(exchange.user(), request.argument(0), request.argument(1)),
                unused -> Page.count("deleted", 1));
    }

    void load(Request request, Exchange exchange) {
        boolean isGzip = Gunzip.isNeededFor(request);
        String topic = request.topicPattern();
        long now = clock.currentTimeMillis();
        SetLoad load = sets.beginLoad(
                exchange.user(), request.argument(0), request.target().flag("replace"));
        exchange.read(new FilterUpload(
                load, exchange, isGzip, limits.maxFrameBytes(), line -> FilterJson.read(line, null, topic, now)));
    }

    void match(Request request, Exchange exchange) {
        MatchList.Detail detail = request.target().flag("payloads") ? MatchList.Detail.PAYLOADS : MatchList.Detail.IDS;
        boolean isRaw = request.target().flag("raw");
        exchange.read(new WholeBody(request, limits.maxFrameBytes(), "max-frame", body -> {
            Span bytes = isRaw ? body.unpack() : new PostedJson(limits.maxFrameBytes()).oneEvent(body.unpack());
            InboundMessage event = new InboundMessage(request.parameter("topic", MATCHED_TOPIC), bytes.toArray());
            EventHeaders.of(request).forEach(event::header);
            // Nothing is published, so that takes no right.
            SluiceException fault = event.fault(limits.maxEventBytes(), User.ANYONE);
            if (fault != null) {
                throw fault;
            }
            exchange.answer(sets.match(exchange.user(), request.argument(0), event), found -> pageOf(found, detail));
        }));
    }

    private static Page pageOf(@Nullable MatchList found, MatchList.Detail detail) {
        MatchList matches = requireNonNull((found != null ? found : new MatchList(new byte[0], 0)).with(detail));
        return Page.encoded(out -> {
            MatchJson.writeIds(matches, out.text("{\"matches\":"));
            if (matches.showsPayloads()) {
                MatchJson.writePayloads(matches, out.text(",\"payloads\":"));
            }
            out.text("}");
        });
    }
}
