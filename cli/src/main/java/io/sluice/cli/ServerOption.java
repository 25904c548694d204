package io.sluice.cli;

import io.sluice.cli.io.Failure;
import io.sluice.client.SluiceClient;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option that says where the broker is. */
final class ServerOption {
    @Option(
            names = "--server",
            paramLabel = "HOST:PORT",
            description = "The broker. Default: $SLUICE_SERVER, or 127.0.0.1:7373.")
    private @Nullable String server;

    SluiceClient.Builder client() {
        String fromEnvironment = System.getenv().getOrDefault("SLUICE_SERVER", "");
        return Failure.checking(() -> SluiceClient.builder(
                server != null ? server : fromEnvironment.isEmpty() ? "127.0.0.1" : fromEnvironment));
    }
}
