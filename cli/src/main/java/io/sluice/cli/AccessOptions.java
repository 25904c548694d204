package io.sluice.cli;

import io.sluice.broker.Broker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The broker's settings for who may connect and how, and where it may post. */
final class AccessOptions {
    /** Both a pattern and a file's name may hold an equals sign or a colon. */
    private static final Pattern WEBHOOK = Pattern.compile("(.+?)= *(github|standard):(.+)");

    @Option(
            names = "--users",
            paramLabel = "FILE",
            description = "Let in only these users; sluice passwd writes the file.")
    private @Nullable Path users;

    @Option(
            names = "--jwt-keys",
            paramLabel = "FILE",
            description = "Let in JWTs that are signed with these keys: a JWK Set, or PEM.")
    private @Nullable Path jwtKeys;

    @Option(names = "--jwt-issuer", paramLabel = "ISS", description = "What a JWT's iss must be.")
    private @Nullable String jwtIssuer;

    @Option(names = "--jwt-audience", paramLabel = "AUD", description = "What a JWT's aud must include.")
    private @Nullable String jwtAudience;

    @Option(
            names = "--proxy-from",
            paramLabel = "ADDRESS",
            description = "Believe the PROXY protocol from this address, or network like 10.0.0.0/24. May be repeated.")
    private List<String> proxies = new ArrayList<>();

    @Option(names = "--insecure", description = "Listen beyond loopback even without users.")
    private boolean insecure;

    @Option(names = "--tls-cert", paramLabel = "PEM", description = "Speak TLS, with this certificate and its chain.")
    private @Nullable Path certificate;

    @Option(names = "--tls-key", paramLabel = "PEM", description = "Its key. Default: in the same file.")
    private @Nullable Path key;

    @Option(
            names = "--tls-client-ca",
            paramLabel = "PEM",
            description = "Ask every TLS client for a certificate from these authorities.")
    private @Nullable Path clientAuthorities;

    @Option(names = "--allow-plain", description = "Take plain text as well as TLS.")
    private boolean allowsPlain;

    @Option(
            names = "--allow-host",
            paramLabel = "NAME",
            description = "A name under which HTTP and WebSocket clients reach the broker. May be repeated.")
    private List<String> hosts = new ArrayList<>();

    @Option(
            names = "--allow-origin",
            paramLabel = "URL",
            description = "Let web pages from there use the broker, as in https://app.example. May be repeated.")
    private List<String> origins = new ArrayList<>();

    @Option(
            names = "--webhook",
            paramLabel = "PATTERN=SCHEME:FILE",
            description =
                    "On these topics, take a signed POST in place of a login. The scheme is github or standard, and the file holds the secret. May be repeated.")
    private List<String> webhooks = new ArrayList<>();

    @Option(
            names = "--allow-post",
            paramLabel = "HOST",
            description = "Let queues post their events to this host, or HOST:PORT. May be repeated.")
    private List<String> postHosts = new ArrayList<>();

    @Option(
            names = "--protocols",
            paramLabel = "PORT=LIST",
            description =
                    "Restrict a port to some of native, stomp, mqtt, amqp and http, as in 1883=mqtt. May be repeated.")
    private List<String> protocols = new ArrayList<>();

    /** Throws {@link IllegalArgumentException} for a bad value. */
    Broker.Builder applyTo(Broker.Builder settings) {
        Optional.ofNullable(users).ifPresent(settings::users);
        Optional.ofNullable(clientAuthorities).ifPresent(settings::clientAuthorities);
        if (certificate != null) {
            settings.tls(certificate, key != null ? key : certificate);
        }
        Optional.ofNullable(jwtKeys).ifPresent(settings::jwtKeys);
        Optional.ofNullable(jwtIssuer).ifPresent(settings::jwtIssuer);
        Optional.ofNullable(jwtAudience).ifPresent(settings::jwtAudience);
        proxies.forEach(settings::proxyFrom);
        hosts.forEach(settings::allowHost);
        origins.forEach(settings::allowOrigin);
        postHosts.forEach(settings::allowPost);
        for (String rule : webhooks) {
            Matcher parts = WEBHOOK.matcher(rule);
            if (!parts.matches()) {
                // Not quoted, in case it has the secret in place of its file.
                throw new IllegalArgumentException(
                        "--webhook is written like 'github/#=github:FILE' or 'hooks/#=standard:FILE'");
            }
            settings.webhook(
                    parts.group(1).strip(),
                    parts.group(2),
                    Path.of(parts.group(3).strip()));
        }
        for (String rule : protocols) {
            if (!rule.matches("[0-9]{1,5} *=.*")) {
                throw new IllegalArgumentException("--protocols is written like 1883=mqtt,stomp, not '" + rule + "'");
            }
            String[] sides = rule.split("=", 2);
            settings.protocols(
                    Integer.parseInt(sides[0].strip()), sides[1].strip().split(" *, *", -1));
        }
        return settings.insecure(insecure).allowPlain(allowsPlain);
    }

    boolean hasTls() {
        return certificate != null;
    }

    /** For what only several options together can get wrong. */
    void check() {
        if (key != null && certificate == null) {
            throw new IllegalArgumentException("--tls-key goes with --tls-cert");
        }
    }
}
