package io.sluice.cli;

import io.sluice.cli.internal.files.FiltersFile;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.FilterIds;
import io.sluice.cli.internal.io.Results;
import io.sluice.cli.internal.io.Stdout;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import io.sluice.client.Subscription;
import io.sluice.core.internal.plan.Plan;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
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
            "  sluice sub --name billing --topic 'orders/#' \"total > 100\"",
            "  sluice sub --topic 'orders/#' --from earliest --offsets",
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
    private String topic = "#";

    @Option(names = "--count", paramLabel = "N", description = "Exit after this many events.")
    private long count = Long.MAX_VALUE;

    @Option(
            names = "--idle-exit",
            paramLabel = "SECONDS",
            converter = Quantities.Seconds.class,
            description = "Exit after this long without an event.")
    private @Nullable Duration idleExit;

    @Option(
            names = "--raw",
            description = "Print the body's bytes. Otherwise what is not JSON is printed as a JSON string.")
    private boolean raw;

    @Option(
            names = "--filters",
            paramLabel = "FILE",
            description = "Subscribe to each line's filter: ID<TAB>FILTER, or FILTER.")
    private @Nullable Path filtersFile;

    @Option(
            names = "--output",
            paramLabel = "FORM",
            description = "With --filters: events (the default), pairs, or counts on exit.")
    private Results.@Nullable Form form;

    @Option(
            names = "--offsets",
            description = "Start each line with the event's offset and a tab; - for one that was not stored.")
    private boolean offsets;

    @Mixin
    private DeliveryOptions delivery = new DeliveryOptions();

    @Parameters(paramLabel = "FILTER", arity = "0..1", description = "Default: every event.")
    private @Nullable String filter;

    @Override
    public Integer call() throws InterruptedException {
        SubscribeOptions storage = Failure.checking(delivery::storage);
        checkCall(storage);
        List<String> filters = new ArrayList<>();
        Stdout out = new Stdout();
        Results results = null;
        if (filtersFile == null) {
            filters.add(filter == null ? "" : filter);
        } else {
            FilterIds ids = FiltersFile.read(
                    filtersFile,
                    Runtime.getRuntime().availableProcessors(),
                    condition -> {},
                    entries -> entries.forEach(entry -> filters.add(entry.filter())));
            results = new Results(form == null ? Results.Form.EVENTS : form, ids, out);
        }
        SubscriptionPrinter printer = new SubscriptionPrinter(
                out, results, new SubscriptionPrinter.Manner(raw, offsets, storage != null, delivery.isNamed()), count);
        try (SluiceClient client = Failure.checking(() -> delivery.whenSlow(server.client()))
                .listener(printer)
                .connect()) {
            Subscription stored = storage == null
                    ? null
                    : client.subscribe(topic, filters.get(0), storage, message -> printer.onMatch(0, message));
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
        client.subscribe(topic, "FALSE", message -> {}).unsubscribe();
    }

    private void checkCall(@Nullable SubscribeOptions storage) {
        if (filtersFile != null && (storage != null || offsets)) {
            throw new Failure(
                    Failure.WRONG_CALL,
                    "--filters goes with none of --name, --group, --from, --last-values and --offsets");
        }
        if (count < 1) {
            throw new Failure(Failure.WRONG_CALL, "--count is at least 1");
        }
        if (filtersFile != null && (filter != null || raw)) {
            throw new Failure(Failure.WRONG_CALL, "--filters goes with neither a FILTER nor --raw");
        }
        if (filtersFile == null && form != null) {
            throw new Failure(Failure.WRONG_CALL, "--output goes with --filters");
        }
        Failure.checking(() -> Plan.compile(topic, filter == null ? "" : filter));
    }

    private void subscribe(SluiceClient client, List<String> filters, SubscriptionPrinter printer) {
        Deque<CompletableFuture<?>> unconfirmed = new ArrayDeque<>();
        for (int i = 0; i < filters.size(); i++) {
            int place = i;
            unconfirmed.add(client.subscribeAsync(topic, filters.get(i), message -> printer.onMatch(place, message)));
            while (!unconfirmed.isEmpty() && unconfirmed.element().isDone()) {
                unconfirmed.remove().join();
            }
        }
        unconfirmed.forEach(CompletableFuture::join);
    }
}
