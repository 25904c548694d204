package io.sluice.cli;

import io.sluice.broker.Broker;
import io.sluice.cli.io.Failure;
import io.sluice.cli.io.Stdout;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "serve",
        description = {"Runs the broker.", "Prints 'listening on HOST:PORT' when ready. SIGTERM drains and exits 0."},
        footer = {
            "",
            "Examples:",
            "  sluice serve",
            "  sluice serve --port 0 --engine counting --threads 4",
            "  sluice serve --engine mpi --ranks 8 --threads 16 --hostfile hosts"
        })
final class ServeCommand implements Callable<Integer> {
    @Option(names = "--bind", paramLabel = "HOST", description = "The address to listen on. Default: 127.0.0.1.")
    private @Nullable String bind;

    @Option(names = "--port", paramLabel = "PORT", description = "May be repeated; 0 takes a free one. Default: 7373.")
    private int @Nullable [] ports;

    @Mixin
    private EngineOptions engine = new EngineOptions();

    @Option(
            names = "--max-frame",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "The largest frame, which bounds an event. Default: 8m.")
    private @Nullable Long maxFrame;

    @Option(
            names = "--subscriber-buffer",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "What may wait for one connection before its publishers are held. Default: 8m.")
    private @Nullable Long subscriberBuffer;

    @Option(
            names = "--total-buffer",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "The same for all connections together. Default: a quarter of the heap.")
    private @Nullable Long totalBuffer;

    @Option(
            names = "--drain-timeout",
            paramLabel = "SECONDS",
            converter = Quantities.Seconds.class,
            description = "Disconnect a subscriber whose full buffer has not drained by half in this time. Default: 2.")
    private @Nullable Duration drainTimeout;

    @Option(
            names = "--max-hold",
            paramLabel = "SECONDS",
            converter = Quantities.Seconds.class,
            description = "Disconnect one that has held publishers for this much of a minute. Default: 20.")
    private @Nullable Duration maxHold;

    @Override
    public Integer call() throws IOException {
        try (Broker broker = Failure.checking(this::settings).start();
                Termination onSignal = new Termination(Duration.ofSeconds(15), () -> {
                    broker.close();
                    return 0;
                })) {
            Stdout out = new Stdout();
            broker.addresses().forEach(address -> out.write("listening on " + address + "\n"));
            out.flush();
            broker.stopped().join();
            return 0;
        }
    }

    private Broker.Builder settings() {
        Broker.Builder settings =
                Broker.builder().engine(engine.provider().name()).threads(engine.threads());
        engine.options().forEach((name, values) -> values.forEach(value -> settings.engineOption(name, value)));
        Optional.ofNullable(bind).ifPresent(settings::bind);
        Optional.ofNullable(ports).ifPresent(settings::port);
        Optional.ofNullable(maxFrame)
                .ifPresent(bytes -> settings.maxFrameBytes((int) Math.min(bytes, Integer.MAX_VALUE)));
        Optional.ofNullable(subscriberBuffer).ifPresent(settings::subscriberBufferBytes);
        Optional.ofNullable(totalBuffer).ifPresent(settings::totalBufferBytes);
        Optional.ofNullable(drainTimeout).ifPresent(settings::drainTimeout);
        Optional.ofNullable(maxHold).ifPresent(settings::maxHoldPerMinute);
        return settings;
    }
}
