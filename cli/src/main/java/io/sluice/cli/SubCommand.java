package io.sluice.cli;

import static java.util.Objects.requireNonNullElse;

import io.sluice.cli.internal.files.FiltersFile;
import io.sluice.cli.internal.files.RowSyntax;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.FilterIds;
import io.sluice.cli.internal.io.Results;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.io.Stdout;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.client.SubscribeOptions;
import io.sluice.client.Subscription;
import io.sluice.core.internal.explain.Lint;
import io.sluice.core.internal.plan.CompiledFilter;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "sub",
        description = {
            "Subscribes, and prints the body of each matching event on one line.",
            "Prints 'subscribed' to standard error once the broker has confirmed."
        },
        footer = {
            "",
            "Examples:",
            "  sluice sub \"symbol = 'ACME' AND price < 10\"",
            "  sluice sub --topic 'weather/#' --count 5",
            "  sluice sub --select 'symbol, price * quantity AS total' \"price > 5\"",
            "  sluice sub --name billing --topic 'orders/#' \"total > 100\"",
            "  sluice sub --topic 'orders/#' --from earliest --offsets",
            "  sluice sub --from 7d --until now --envelope",
            "  sluice sub --queue billing --count 1",
            "  sluice sub --set alerts --group notifiers --payloads",
            "  sluice sub --filters alerts.tsv --output counts --idle-exit 10"
        })
final class SubCommand implements Callable<Integer> {
    private static final Duration LEAVE_TIMEOUT = Duration.ofSeconds(5);

    @Mixin
    private ServerOption server = new ServerOption();

    @Option(
            names = "--topic",
            paramLabel = "PATTERN",
            description = "+ is any one level, and a final # any number. Default: #.")
    private @Nullable String topic;

    @Option(names = "--count", paramLabel = "N", description = "Exit after this many events.")
    private long count = Long.MAX_VALUE;

    @Option(
            names = "--idle-exit",
            paramLabel = "SECONDS",
            converter = Quantities.Seconds.class,
            description = "Exit after this long without an event.")
    private @Nullable Duration idleExit;

    @Option(
            names = "--filters",
            paramLabel = "FILE",
            description = "Subscribe to each line's filter: ID<TAB>FILTER, or FILTER.")
    private @Nullable Path filtersFile;

    @Option(
            names = "--set",
            paramLabel = "SET",
            description = "Subscribe to a filter set, and print as with --filters.")
    private @Nullable String set;

    @Option(
            names = "--select",
            paramLabel = "COLUMNS",
            description = "Have the broker send only these, as in 'symbol, price * quantity AS total'.")
    private @Nullable String columns;

    @Mixin
    private OutputOptions output = new OutputOptions();

    @Mixin
    private DeliveryOptions delivery = new DeliveryOptions();

    @Parameters(paramLabel = "FILTER", arity = "0..1", description = "Default: every event.")
    private @Nullable String filter;

    @Override
    public Integer call() throws IOException, InterruptedException {
        SubscribeOptions storage = Failure.checking(delivery::storage);
        checkCall(storage);
        SubscribeOptions options = Failure.checking(() -> withContent(storage));
        List<String> filters = new ArrayList<>();
        EventWriter writer = readFilters(filters);
        SubscriptionPrinter printer = new SubscriptionPrinter(
                writer,
                new SubscriptionPrinter.Manner(storage != null, delivery.isNamed(), filtersFile != null),
                count);
        try (SluiceClient client = Failure.checking(() -> delivery.whenSlow(server.client()))
                .listener(printer)
                .connect()) {
            if (output.form == Results.Form.COUNTS && filtersFile == null) {
                expectIdsOfSet(client, writer);
            }
            Subscription stored = options == null ? null : subscribe(client, filters.get(0), options, printer);
            if (stored == null) {
                subscribe(client, filters, printer);
            }
            filters.clear();
            try (Termination onSignal = new Termination(LEAVE_TIMEOUT.plusSeconds(1), () -> finish(printer, stored))) {
                printer.start();
                do {
                    printer.awaitEndOrSilence(idleExit);
                } while (printer.receivesMoreDuring(() -> awaitEventsOnTheirWay(client)));
                return finish(printer, stored);
            }
        }
    }

    private String topic() {
        return topic == null ? "#" : topic;
    }

    /** Null for plain live subscriptions. */
    private @Nullable SubscribeOptions withContent(@Nullable SubscribeOptions storage) {
        SubscribeOptions options =
                set == null ? storage : (storage == null ? SubscribeOptions.live() : storage).set(set);
        options = columns == null
                ? options
                : requireNonNullElse(options, SubscribeOptions.live()).select(columns);
        return options != null && output.payloads ? options.payloads() : options;
    }

    /** Adds the filters to subscribe to, and returns what prints their events. */
    private EventWriter readFilters(List<String> filters) {
        Stdout out = new Stdout();
        if (filtersFile == null) {
            filters.add(filter == null ? "" : filter);
            return new EventWriter(out, output, null);
        }
        FilterIds ids = FiltersFile.read(
                filtersFile,
                RowSyntax.DEFAULT,
                Runtime.getRuntime().availableProcessors(),
                condition -> {},
                entries -> entries.forEach(entry -> filters.add(entry.filter())));
        return new EventWriter(
                out, output, new Results(output.form == null ? Results.Form.EVENTS : output.form, ids, out));
    }

    /** The counts are for every filter, as they are for a file. */
    private void expectIdsOfSet(SluiceClient client, EventWriter writer) {
        try {
            String queue = delivery.queue();
            String name = queue == null ? set : client.admin().queue(queue).set();
            if (name != null) {
                client.admin().filters(name).forEach(each -> writer.expect(each.id()));
            }
        } catch (SluiceException e) {
            // Of a set or a queue that is not there, the subscribe will tell.
            if (e.code() != SluiceException.Code.NOT_FOUND) {
                Stderr.warning("filters without a match will not be listed: " + e.getMessage());
            }
        }
    }

    /** Unsubscribing gets the acknowledgements through, and gives the rest back without counting as their failure. */
    private int finish(SubscriptionPrinter printer, @Nullable Subscription stored) {
        try {
            return printer.finish();
        } finally {
            if (stored != null && delivery.isNamed() && printer.isConnected()) {
                stored.unsubscribeAsync()
                        .exceptionally(lost -> null)
                        .completeOnTimeout(null, LEAVE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                        .join();
            }
        }
    }

    /** Silence may only mean that this process was paused. An unsubscribe returns after every earlier event was handled. */
    private void awaitEventsOnTheirWay(SluiceClient client) {
        client.subscribe(topic(), "FALSE", message -> {}).unsubscribe();
    }

    private void checkCall(@Nullable SubscribeOptions storage) {
        if (filtersFile != null && (storage != null || output.offsets || columns != null)) {
            throw new Failure(
                    Failure.WRONG_CALL,
                    "--filters goes with none of --name, --group, --queue, --from, --last-values, --offsets and --select");
        }
        if (count < 1) {
            throw new Failure(Failure.WRONG_CALL, "--count is at least 1");
        }
        if (filtersFile != null && (filter != null || output.raw)) {
            throw new Failure(Failure.WRONG_CALL, "--filters goes with neither a FILTER nor --raw");
        }
        if (filtersFile != null && output.envelope) {
            throw new Failure(
                    Failure.WRONG_CALL, "--envelope does not go with --filters; load them into a set, and use --set");
        }
        if (set != null && (filter != null || filtersFile != null)) {
            throw new Failure(Failure.WRONG_CALL, "--set goes with neither a FILTER nor --filters");
        }
        if (delivery.queue() != null && (topic != null || filter != null || set != null)) {
            throw new Failure(
                    Failure.WRONG_CALL,
                    "--queue goes with none of --topic, --set and a FILTER; 'sluice queue update' changes what a queue takes");
        }
        boolean mayReadSet = set != null || delivery.queue() != null;
        if (output.form != null && filtersFile == null && !mayReadSet) {
            throw new Failure(Failure.WRONG_CALL, "--output goes with --filters, --set or --queue");
        }
        if (output.payloads && !mayReadSet) {
            throw new Failure(Failure.WRONG_CALL, "--payloads goes with --set or --queue");
        }
        output.check();
        String where = filter == null ? "" : filter;
        Lint.messages(
                        where,
                        Failure.checking(() -> CompiledFilter.of(topic(), where))
                                .condition())
                .forEach(Stderr::warning);
    }

    private Subscription subscribe(
            SluiceClient client, String where, SubscribeOptions options, SubscriptionPrinter printer) {
        String name = delivery.durableName();
        Optional<String> warning = name == null
                ? Optional.empty()
                : Redefinition.warning(client.admin(), name, topic(), where, set == null ? "" : set);
        Subscription subscription = client.subscribe(topic(), where, options, message -> printer.onMatch(0, message));
        warning.ifPresent(Stderr::warning);
        if (delivery.hasEnd()) {
            CompletableFuture<?> unused =
                    subscription.completion().whenComplete((done, error) -> printer.onCompleted(error));
        }
        return subscription;
    }

    private void subscribe(SluiceClient client, List<String> filters, SubscriptionPrinter printer) {
        Deque<CompletableFuture<?>> unconfirmed = new ArrayDeque<>();
        for (int i = 0; i < filters.size(); i++) {
            int place = i;
            unconfirmed.add(client.subscribeAsync(topic(), filters.get(i), message -> printer.onMatch(place, message)));
            while (!unconfirmed.isEmpty() && unconfirmed.element().isDone()) {
                unconfirmed.remove().join();
            }
        }
        unconfirmed.forEach(CompletableFuture::join);
    }
}
