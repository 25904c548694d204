package io.sluice.core.internal.match;

import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.FieldColumns;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One item of a pipeline's sequence. Its callback runs in sequence, on one of the pipeline's threads, so all later jobs wait for it. */
public sealed interface Job {
    EventBatch events();

    /**
     * Events to match.
     *
     * @param onRead sees their fields, on the worker that read them and so out of sequence
     * @param allowance null for no limits. With one, {@code onRead} sees no fields, and bodies are checked only as far as filters need.
     * @param receiver is called once for each slice of their matches
     */
    record Events(
            EventBatch events,
            Consumer<FieldColumns> onRead,
            @Nullable Allowance allowance,
            Consumer<Matches> receiver) implements Job {
        public Events(EventBatch events, Consumer<FieldColumns> onRead, Consumer<Matches> receiver) {
            this(events, onRead, null, receiver);
        }

        public Events(EventBatch events, Allowance allowance, Consumer<Matches> receiver) {
            this(events, fields -> {}, allowance, receiver);
        }

        public Events(EventBatch events, Consumer<Matches> receiver) {
            this(events, fields -> {}, receiver);
        }
    }

    /** Changes to the filters, which take effect together: between the job before and the job after. */
    final class Changes implements Job {
        record Addition(Registration registration, Plan plan) {}

        private static final EventBatch NO_EVENTS = new EventBatch();

        final List<Addition> additions = new ArrayList<>();
        final List<Registration> removals = new ArrayList<>();
        final Runnable whenInEffect;
        boolean announced;
        boolean defersIndexing;

        public Changes(Runnable whenInEffect) {
            this.whenInEffect = whenInEffect;
        }

        /** A registration is added once. */
        public Changes add(Registration registration, Plan plan) {
            additions.add(new Addition(registration, plan));
            return this;
        }

        /** Removes, once, a registration that this job or an earlier one added. */
        public Changes remove(Registration registration) {
            removals.add(registration);
            return this;
        }

        public void forEachAddition(BiConsumer<Registration, Plan> action) {
            additions.forEach(addition -> action.accept(addition.registration(), addition.plan()));
        }

        public List<Registration> removals() {
            return Collections.unmodifiableList(removals);
        }

        public Runnable whenInEffect() {
            return whenInEffect;
        }

        public int size() {
            return additions.size() + removals.size();
        }

        @Override
        public EventBatch events() {
            return NO_EVENTS;
        }
    }
}
