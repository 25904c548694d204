package io.sluice.cli;

import io.sluice.cli.internal.files.SecretFile;
import io.sluice.cli.internal.io.Failure;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.HttpTransport;
import io.sluice.client.internal.Servers;
import io.sluice.client.internal.Tls;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say where the broker is, and how to get in. */
final class ServerOption {
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(60);

    @Option(
            names = "--server",
            paramLabel = "HOST:PORT",
            description = "The broker, or a cluster's nodes with commas. Default: $SLUICE_SERVER, or 127.0.0.1:7373.")
    private @Nullable String server;

    @Option(names = "--user", paramLabel = "NAME", description = "Default: $SLUICE_USER. A token needs none.")
    private @Nullable String user;

    @Option(
            names = "--password-file",
            paramLabel = "FILE",
            description = "Its first line is the password or token. Default: $SLUICE_PASSWORD or $SLUICE_TOKEN.")
    private @Nullable Path passwordFile;

    @Option(names = "--tls", description = "Use TLS, and trust the authorities that Java does.")
    private boolean tls;

    @Option(names = "--tls-ca", paramLabel = "PEM", description = "Use TLS, and trust only these authorities.")
    private @Nullable Path authorities;

    @Option(names = "--tls-cert", paramLabel = "PEM", description = "Use TLS, and show this certificate.")
    private @Nullable Path certificate;

    @Option(names = "--tls-key", paramLabel = "PEM", description = "Its key. Default: in the same file.")
    private @Nullable Path key;

    boolean isGiven() {
        return server != null;
    }

    SluiceClient.Builder client() {
        SluiceClient.Builder client = SluiceClient.builder(servers().toString());
        Optional.ofNullable(credentials()).ifPresent(login -> client.login(login.user(), login.secret()));
        if (usesTls()) {
            client.tls();
        }
        if (authorities != null) {
            client.tls(authorities);
        }
        return certificate == null ? client : client.certificate(certificate, key != null ? key : certificate);
    }

    /** Makes management calls, {@link #blamingArguments blaming their arguments}. */
    <T> T manage(Function<SluiceAdmin, T> calls) {
        return blamingArguments(() -> calls.apply(client().admin()));
    }

    /** What the client or the broker finds wrong with the arguments of these calls is a wrong call. */
    static <T> T blamingArguments(Supplier<T> calls) {
        try {
            return Failure.checking(calls);
        } catch (SluiceException e) {
            throw Failure.isAboutTheRequest(e) ? new Failure(Failure.WRONG_CALL, e.getMessage()) : e;
        }
    }

    /** As {@link #manage}, for calls that have no result. */
    void run(Consumer<SluiceAdmin> calls) {
        manage(admin -> {
            calls.accept(admin);
            return admin;
        });
    }

    /** For the monitoring routes, which {@link SluiceAdmin} does not have. */
    HttpTransport http() throws IOException {
        return http(ANSWER_TIMEOUT);
    }

    HttpTransport http(Duration timeout) throws IOException {
        return new HttpTransport(
                servers(),
                credentials(),
                usesTls() ? Tls.forClient(authorities, certificate, key != null ? key : certificate) : null,
                timeout);
    }

    private Servers servers() {
        return Failure.checking(
                () -> Servers.parse(server != null ? server : environment("SLUICE_SERVER", "127.0.0.1")));
    }

    private @Nullable Credentials credentials() {
        String secret = passwordFile != null
                ? SecretFile.read(passwordFile)
                : environment("SLUICE_PASSWORD", environment("SLUICE_TOKEN", ""));
        return secret.isEmpty() ? null : new Credentials(user != null ? user : environment("SLUICE_USER", ""), secret);
    }

    private boolean usesTls() {
        if (key != null && certificate == null) {
            throw new Failure(Failure.WRONG_CALL, "--tls-key goes with --tls-cert");
        }
        return tls || authorities != null || certificate != null;
    }

    private static String environment(String name, String absent) {
        String value = System.getenv().getOrDefault(name, "");
        return value.isEmpty() ? absent : value;
    }
}
