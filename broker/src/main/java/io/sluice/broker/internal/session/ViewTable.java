package io.sluice.broker.internal.session;

import static java.util.Objects.requireNonNullElseGet;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.Reshaper;
import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Wire;
import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.internal.run.Projection;
import io.sluice.rules.internal.run.RuleLimits;
import io.sluice.rules.internal.syntax.Statement;
import io.sluice.rules.internal.syntax.StatementParser;
import java.util.LinkedHashMap;
import java.util.Map;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The {@link View views} of a connection's subscriptions. Each takes effect where its confirmation stands among the deliveries. */
final class ViewTable {
    /** The columns are parsed on a network thread. */
    private static final int MAX_CHARACTERS = 4096;

    // About the heap of a projection, and of its columns for each of their characters.
    private static final int FIXED_BYTES = 16 << 10;
    private static final int BYTES_PER_CHARACTER = 64;

    /** Says why the body is the whole event's, and not the columns. */
    private static final String ERROR_HEADER = "sluice-select-error";

    /** A view that has been checked. */
    record Prepared(@Nullable Reshaper reshaper, Footprint footprint) {}

    private static final Prepared WHOLE = new Prepared(null, Footprint.NONE);

    private final Outbox outbox;
    private final SubscriptionQuota.Account account;
    private final RuleLimits limits;

    /** Null until the connection first asks for a view. */
    private @Nullable Int2ObjectHashMap<Footprint> charged;

    ViewTable(Outbox outbox, SubscriptionQuota.Account account, RuleLimits limits) {
        this.outbox = outbox;
        this.account = account;
        this.limits = limits;
    }

    /** Throws {@link SluiceException} for bad columns, or if there is no memory for them. */
    Prepared prepare(View view) {
        if (view.equals(View.WHOLE)) {
            return WHOLE;
        }
        Footprint footprint = new Footprint(0, 0, FIXED_BYTES + (long) BYTES_PER_CHARACTER * view.length());
        account.check(footprint);
        Projection projection = view.columns() == null ? null : projectionOf(view.columns());
        return new Prepared(delivery -> reshape(delivery, projection, view.wantsTimes()), footprint);
    }

    /** For the subscription whose answer was added to the batch last. */
    void set(RequestBatch batch, int id, Prepared view) {
        if (view.reshaper() == null && charged == null) {
            return;
        }
        charged = requireNonNullElseGet(charged, Int2ObjectHashMap::new);
        release(id);
        if (view.reshaper() != null) {
            charged.put(id, view.footprint());
            account.add(view.footprint());
        }
        int answer = batch.answers.size() - 1;
        batch.answers.afterWriting.add(() -> {
            if (batch.answers.rejection(answer) == null) {
                outbox.reshape(id, view.reshaper());
            } else if (!outbox.isReshaped(id)) {
                release(id);
            }
        });
    }

    void end(RequestBatch batch, int id) {
        if (charged != null) {
            release(id);
            batch.answers.afterWriting.add(() -> outbox.reshape(id, null));
        }
    }

    /** For a subscription that the broker has ended, once its last event has been written. */
    void forget(int id) {
        release(id);
        outbox.reshape(id, null);
    }

    void endAll() {
        if (charged != null) {
            charged.values().forEach(account::remove);
            charged.clear();
        }
    }

    private void release(int id) {
        Footprint footprint = charged == null ? null : charged.remove(id);
        if (footprint != null) {
            account.remove(footprint);
        }
    }

    /** Null for a star. */
    private @Nullable Projection projectionOf(String columns) {
        if (columns.length() > MAX_CHARACTERS) {
            throw new SluiceException(
                    Code.TOO_LARGE, false, "select is longer than the limit of " + MAX_CHARACTERS + " characters");
        }
        try {
            Statement statement = StatementParser.parseColumns(columns);
            return statement.columns().isEmpty() ? null : new Projection(statement, limits);
        } catch (FilterSyntaxException e) {
            throw new SluiceException(Code.BAD_FILTER, false, "in select, " + e.getMessage(), e.column());
        }
    }

    private static EventBatch reshape(Delivery delivery, @Nullable Projection projection, boolean wantsTimes) {
        EventBatch events = delivery.events();
        int event = delivery.event();
        Map<String, String> added = new LinkedHashMap<>(0);
        byte[] row = null;
        try {
            row = projection == null ? null : projection.apply(events, event);
        } catch (RejectedEventException e) {
            added.put(ERROR_HEADER, String.valueOf(e.getMessage()));
        }
        if (wantsTimes && delivery.storedAtMillis() >= 0) {
            added.put(Wire.TIMES_HEADER, events.timeMillis(event) + " " + delivery.storedAtMillis());
        }
        return Events.changed(events, event, added, row);
    }
}
