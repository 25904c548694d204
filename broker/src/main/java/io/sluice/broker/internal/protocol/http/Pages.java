package io.sluice.broker.internal.protocol.http;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.admin.Inspector;
import io.sluice.broker.internal.admin.Json;
import io.sluice.broker.internal.security.User;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The routes that only look at the broker. Those under {@code /console/} are the console's own, and may change with it. */
final class Pages {
    static final String HEALTH = "/health";
    static final String EXPLAIN = "/console/explain";

    private static final String SUBSCRIPTION = "/subscriptions/";
    private static final int DEFAULT_ROWS = 100;
    private static final int MAX_ROWS = 1000;
    private static final Pattern ASSET = Pattern.compile("/console/([a-z-]+\\.(html|css|js|svg))");
    private static final Map<String, String> ASSET_TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

    private Pages() {}

    /** Null if there is no such page. */
    static @Nullable CompletableFuture<Page> get(Target target, User viewer, Inspector inspector) {
        Map<String, String> given = target.parameters();
        return switch (target.path()) {
            case HEALTH -> inspector.health().thenApply(Pages::health);
            case "/metrics" ->
                inspector
                        .metrics(viewer)
                        .thenApply(text ->
                                new Page(HttpResponseStatus.OK, "text/plain; version=0.0.4; charset=utf-8", text));
            case "/status" -> inspector.status(viewer).thenApply(Page::json);
            case "/subscriptions" -> {
                target.allowOnly("from", "limit", "search");
                yield inspector
                        .subscriptions(
                                viewer,
                                target.number("from", 0, 0, Integer.MAX_VALUE),
                                target.number("limit", DEFAULT_ROWS, 1, MAX_ROWS),
                                given.getOrDefault("search", ""))
                        .thenApply(Page::json);
            }
            case "/console/check" ->
                inspector
                        .check(viewer, given.getOrDefault("topic", "#"), given.getOrDefault("where", ""))
                        .thenApply(Page::json);
            case "/" -> asset("/console/index.html");
            default ->
                target.path().startsWith(SUBSCRIPTION)
                        ? inspector
                                .subscription(viewer, target.path().substring(SUBSCRIPTION.length()))
                                .thenApply(Page::json)
                        : asset(target.path());
        };
    }

    private static Page health(Inspector.Health health) {
        return Page.json(
                health == Inspector.Health.STALLED ? HttpResponseStatus.SERVICE_UNAVAILABLE : HttpResponseStatus.OK,
                new Json().with("status", health.name().toLowerCase(Locale.ROOT)));
    }

    private static @Nullable CompletableFuture<Page> asset(String path) {
        Matcher name = ASSET.matcher(path);
        try (InputStream in = name.matches() ? Pages.class.getResourceAsStream("console/" + name.group(1)) : null) {
            return in == null
                    ? null
                    : CompletableFuture.completedFuture(new Page(
                            HttpResponseStatus.OK,
                            ASSET_TYPES.get(name.group(2)) + "; charset=utf-8",
                            in.readAllBytes()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
