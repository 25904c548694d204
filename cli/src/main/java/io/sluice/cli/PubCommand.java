package io.sluice.cli;

import io.sluice.cli.io.Chunk;
import io.sluice.cli.io.Failure;
import io.sluice.cli.io.Records;
import io.sluice.cli.io.Stderr;
import io.sluice.client.ConnectionListener;
import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.read.JsonScanner;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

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

    @Mixin
    private InputOptions input = new InputOptions();

    private final JsonScanner json = new JsonScanner();
    private final AtomicBoolean skipped = new AtomicBoolean();

    @Override
    public Integer call() {
        String topic = envelope.topic();
        Records records = input.records(raw ? Records.Format.JSONL : Records.Format.AUTO);
        CompletableFuture<Boolean> readWhole = new CompletableFuture<>();
        ConnectionListener stopOnLoss = new ConnectionListener() {
            @Override
            public void onDisconnected(SluiceException cause) {
                readWhole.completeExceptionally(cause);
            }
        };
        try (SluiceClient client =
                server.client().reconnect(false).listener(stopOnLoss).connect()) {
            // On a thread of its own, so that a lost broker is noticed while the input is silent.
            readWhole.completeAsync(
                    () -> records.read("publishing", false, chunk -> publish(chunk, topic, client)),
                    PubCommand::startDaemon);
            boolean whole = readWhole.join();
            try {
                client.flush();
            } catch (SluiceException e) {
                throwUnlessAboutOneEvent(e);
                skipped.set(true);
            }
            return whole && !skipped.get() ? 0 : Failure.FAILED;
        }
    }

    private void publish(Chunk chunk, String topic, SluiceClient client) {
        for (int record = 0; record < chunk.events.size(); record++) {
            byte[] body = chunk.body(record);
            if (raw ? body.length == 0 : !json.isValid(body, 0, body.length)) {
                skip(chunk.describeFault(record));
                continue;
            }
            Message message =
                    chunk.events.isRow(record) ? Message.of(topic, body).asRow() : Message.of(topic, body);
            for (Map.Entry<String, String> header : envelope.headers().entrySet()) {
                message = message.withHeader(header.getKey(), header.getValue());
            }
            CompletableFuture<Void> answer = client.publishAsync(message);
            // What the broker would refuse, the client refuses at once.
            if (answer.isCompletedExceptionally()) {
                SluiceException refusal = (SluiceException)
                        answer.handle((acknowledged, failure) -> failure).join();
                throwUnlessAboutOneEvent(refusal);
                skip(chunk.place(record) + ": " + refusal.getMessage());
            }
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
