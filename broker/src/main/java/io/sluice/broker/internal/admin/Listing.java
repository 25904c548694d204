package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.routing.Binding;
import io.sluice.broker.internal.routing.SubscriptionInfo;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.sets.FilterSets;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.explain.FieldCheck;
import io.sluice.core.internal.value.Texts;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The subscriptions that one user may see. Their ids are those of the pipeline, which also order them. */
final class Listing {
    private static final int MAX_LISTED_CHARACTERS = 1000;

    /** A page that has taken this long ends early. */
    private static final long PAGE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final RunningEngine engine;
    private final FilterSets sets;
    private final Users users;
    private final User viewer;
    private final Samples samples;
    private final Diagnosis diagnosis;
    private final Clock clock;

    Listing(
            RunningEngine engine,
            FilterSets sets,
            Users users,
            User viewer,
            Samples samples,
            Diagnosis diagnosis,
            Clock clock) {
        this.engine = engine;
        this.sets = sets;
        this.users = users;
        this.viewer = viewer;
        this.samples = samples;
        this.diagnosis = diagnosis;
        this.clock = clock;
    }

    Json page(SubscriptionQuery query) {
        return query.order() == SubscriptionQuery.Order.ID ? pageById(query) : top(query);
    }

    private Json top(SubscriptionQuery query) {
        record Row(int id, Binding binding, SubscriptionInfo info) {}
        Ranking<Row> top = new Ranking<>(query.limit());
        for (int id = query.from(); id < engine.idLimit(); id++) {
            Binding binding = engine.binding(id);
            SubscriptionInfo info = visible(binding);
            if (binding != null && info != null && query.takes(id, binding, info)) {
                top.add(new Row(id, binding, info), (double)
                        (query.order() == SubscriptionQuery.Order.MATCHES ? info.matches() : info.backlogEvents()));
            }
        }
        long start = clock.nanoTime();
        return new Json()
                .with(
                        "subscriptions",
                        top.highestFirst().stream()
                                .map(row -> describe(row.id(), row.binding(), row.info(), MAX_LISTED_CHARACTERS)
                                        .with(
                                                "findings",
                                                clock.nanoTime() - start > PAGE_NANOS
                                                        ? List.of()
                                                        : briefFindings(row.info())))
                                .toList());
    }

    private Json pageById(SubscriptionQuery query) {
        long start = clock.nanoTime();
        List<Json> rows = new ArrayList<>();
        for (int id = query.from(); id < engine.idLimit(); id++) {
            Binding binding = engine.binding(id);
            SubscriptionInfo info = visible(binding);
            if (binding == null || info == null || !query.takes(id, binding, info)) {
                continue;
            }
            if (rows.size() == query.limit() || (!rows.isEmpty() && clock.nanoTime() - start > PAGE_NANOS)) {
                return new Json().with("subscriptions", rows).with("next", id);
            }
            rows.add(describe(id, binding, info, MAX_LISTED_CHARACTERS).with("findings", briefFindings(info)));
        }
        return new Json().with("subscriptions", rows);
    }

    /** One subscription, found by its id or else by its name. */
    Json one(String nameOrId) {
        int found = nameOrId.matches("[0-9]{1,9}") ? Integer.parseInt(nameOrId) : -1;
        SubscriptionInfo byId = found < 0 ? null : visible(engine.binding(found));
        for (int id = 0; byId == null && id < engine.idLimit(); id++) {
            SubscriptionInfo info = visible(engine.binding(id));
            found = info != null && !nameOrId.isEmpty() && info.name().equals(nameOrId) ? id : found;
        }
        Binding binding = found < 0 ? null : engine.binding(found);
        SubscriptionInfo info = visible(binding);
        if (binding == null || info == null) {
            throw new SluiceException(Code.NOT_FOUND, false, "there is no subscription '" + nameOrId + "'");
        }
        Json report = describe(found, binding, info, Integer.MAX_VALUE);
        if (!info.set().isEmpty()) {
            return report.with("findings", briefFindings(info));
        }
        try {
            return diagnosis.inFull(
                    report,
                    diagnosis.parse(info.filter()),
                    absenceFor(info),
                    info.topicPattern(),
                    eventsFor(info),
                    samples);
        } catch (OverLimitException e) {
            return report.with("findings", Diagnosis.tooCostly(e));
        }
    }

    private List<Json> briefFindings(SubscriptionInfo info) {
        String fault = info.set().isEmpty() ? null : faultOfSet(info.set());
        if (fault != null) {
            return List.of(Diagnosis.noFilters(fault));
        }
        try {
            return diagnosis.briefly(diagnosis.parse(info.filter()), absenceFor(info), eventsFor(info), samples);
        } catch (OverLimitException e) {
            return Diagnosis.tooCostly(e);
        }
    }

    /** A subscription that has matched has met its fields, even if the sample has not. */
    private static FieldCheck.Absence absenceFor(SubscriptionInfo info) {
        return info.matches() > 0 ? FieldCheck.Absence.MISSPELT : FieldCheck.Absence.NAMED;
    }

    /** Why no event can come through that set, or null. */
    private @Nullable String faultOfSet(String name) {
        try {
            return sets.info(viewer, name).filters() == 0 ? "the filter set '" + name + "' is empty" : null;
        } catch (SluiceException e) {
            return e.code() == Code.NOT_FOUND ? "the filter set '" + name + "' has been dropped" : null;
        }
    }

    private @Nullable SubscriptionInfo visible(@Nullable Binding binding) {
        SubscriptionInfo info = binding == null ? null : binding.info();
        return info != null && info.isVisibleTo(viewer) ? info : null;
    }

    private List<Samples.Entry> eventsFor(SubscriptionInfo info) {
        return samples.on(info.topicPattern(), users.named(info.user()));
    }

    private static Json describe(int id, Binding binding, SubscriptionInfo info, int maxCharacters) {
        boolean isLive = info.kind() == SubscriptionInfo.Kind.LIVE;
        return new Json()
                .with("id", id)
                .with("kind", info.kind().label)
                .with("name", isLive ? null : info.name())
                .with("client", isLive ? info.client() : null)
                .with("user", info.user().isEmpty() ? null : info.user())
                .with("topic", Texts.abbreviate(info.topicPattern(), maxCharacters))
                .with("filter", Texts.abbreviate(info.filter(), maxCharacters))
                .with("set", info.set().isEmpty() ? null : info.set())
                .with("indexed", binding.isIndexed())
                .with("matches", info.matches())
                .with("consumers", info.consumers())
                .with(
                        "backlog",
                        isLive
                                ? null
                                : new Json()
                                        .with("events", info.backlogEvents())
                                        .with("bytes", info.backlogBytes()));
    }
}
