package io.sluice.cli;

import io.sluice.cli.internal.files.BodyCheck;
import io.sluice.cli.internal.files.Chunk;
import io.sluice.cli.internal.files.Records;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.read.JsonScanner;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "pub",
        description = {
            "Publishes each record of the files, or of standard input as it arrives.",
            "Exits 0 only after the broker has acknowledged every one."
        },
        footer = {
            "",
            "Examples:",
            "  echo '{\"symbol\":\"ACME\",\"price\":9.5}' | sluice pub",
            "  sluice pub --topic weather/seattle --header source=noaa weather.csv"
        })
final class PubCommand implements Callable<Integer> {
    @Mixin
    private ServerOption server = new ServerOption();

    @Mixin
    private EnvelopeOptions envelope = new EnvelopeOptions();

    @Option(names = "--raw", description = "Publish each line as it is, JSON or not.")
    private boolean raw;

    @Option(
            names = "--reconnect-for",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "How long to try to reach a broker that was lost. Default: 10s.")
    private Duration patience = Duration.ofSeconds(10);

    @Mixin
    private InputOptions input = new InputOptions();

    @Parameters(paramLabel = "FILE", description = InputOptions.FILES)
    private List<Path> paths = new ArrayList<>();

    private final JsonScanner json = new JsonScanner();
    private final AtomicBoolean skipped = new AtomicBoolean();

    /** What the broker said of the first record that it would not take, and how many there were. */
    private final AtomicReference<@Nullable String> firstRefusal = new AtomicReference<>();

    private final AtomicLong refused = new AtomicLong();

    @Override
    public Integer call() {
        String topic = envelope.topic();
        Records records = input.records(paths, raw, 1);
        Outage outage = new Outage(patience);
        try (SluiceClient client = server.client()
                .listener(outage)
                .timeout(patience.plusSeconds(60))
                .connect()) {
            // On a thread of its own, so that a lost broker is noticed while the input is silent.
            boolean whole = outage.tooLong
                    .completeAsync(() -> publishAll(records, topic, client), PubCommand::startDaemon)
                    .join();
            return whole && !skipped.get() ? 0 : Failure.FAILED;
        }
    }

    private boolean publishAll(Records records, String topic, SluiceClient client) {
        BodyCheck bodies = new BodyCheck(false, this::skip, Stderr::warning);
        boolean takesAny = raw || records.areText();
        boolean whole = records.read("publishing", false, chunk -> {
            publish(chunk, takesAny ? null : bodies, topic, client);
            if (firstRefusal.get() != null) {
                awaitAnswers(client);
            }
        });
        bodies.finish();
        awaitAnswers(client);
        return whole;
    }

    private void awaitAnswers(SluiceClient client) {
        try {
            client.flush();
        } catch (SluiceException e) {
            if (firstRefusal.get() == null) {
                throwUnlessAboutOneEvent(e);
                skipped.set(true);
            }
        }
        if (firstRefusal.get() != null) {
            throw new Failure(Failure.FAILED, firstRefusal.get() + "; stopped, with " + refused.get() + " refused");
        }
    }

    /** With no {@code bodies} to check them, any bytes are a body. */
    private void publish(Chunk chunk, @Nullable BodyCheck bodies, String topic, SluiceClient client) {
        List<@Nullable CompletableFuture<Void>> answers =
                new ArrayList<>(Collections.nCopies(chunk.events.size(), null));
        CompletableFuture<Void> last = CompletableFuture.completedFuture(null);
        for (int record = 0; record < chunk.events.size(); record++) {
            byte[] body = chunk.events.body(record);
            if (chunk.hasFault(record)) {
                skip(chunk.describeFault(record));
                continue;
            } else if (bodies != null && !json.isValid(body, 0, body.length) && !bodies.accepts(chunk, record)) {
                continue;
            }
            Message message =
                    chunk.events.isRow(record) ? Message.of(topic, body).asRow() : Message.of(topic, body);
            for (Map.Entry<String, String> header : envelope.headers().entrySet()) {
                message = message.withHeader(header.getKey(), header.getValue());
            }
            CompletableFuture<Void> answer = client.publishAsync(message);

            if (answer.isCompletedExceptionally()) {
                reportIfRefused(answer, chunk, record);
            } else {
                answers.set(record, answer);
                last = answer;
            }
        }
        // Answers come in order, and one callback costs far less than one for each record.
        CompletableFuture<Void> unused = last.whenComplete((done, failure) -> {
            for (int record = 0; record < answers.size(); record++) {
                CompletableFuture<Void> answer = answers.get(record);
                if (answer != null && (answer.isCompletedExceptionally() || !answer.isDone())) {
                    reportIfRefused(answer, chunk, record);
                }
            }
        });
    }

    private void reportIfRefused(CompletableFuture<Void> answer, Chunk chunk, int record) {
        CompletableFuture<Void> unused = answer.exceptionally(failure -> {
            onRefused(chunk.place(record), (SluiceException) failure);
            return null;
        });
    }

    private void onRefused(String place, SluiceException refusal) {
        if (refusal.code() == SluiceException.Code.TOO_LARGE) {
            skip(place + ": " + refusal.getMessage());
        } else {
            refused.incrementAndGet();
            firstRefusal.compareAndSet(null, place + ": " + refusal.getMessage());
        }
    }

    private void skip(String report) {
        skipped.set(true);
        Stderr.line(report);
    }

    private static void throwUnlessAboutOneEvent(SluiceException failure) {
        if (failure.code() != SluiceException.Code.TOO_LARGE) {
            throw new Failure(Failure.FAILED, "not every record was acknowledged: " + failure.getMessage());
        }
    }

    private static void startDaemon(Runnable task) {
        Thread thread = new Thread(task, "sluice-input");
        thread.setDaemon(true);
        thread.start();
    }
}
