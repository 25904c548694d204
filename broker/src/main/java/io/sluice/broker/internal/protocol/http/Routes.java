package io.sluice.broker.internal.protocol.http;

import static java.util.Objects.requireNonNullElse;

import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The table of all routes. openapi.json describes them, and a test holds the two together. */
record Routes(List<Route> table, boolean isStandby) {
    private static final String SUMMARY =
            "the routes are POST /topics/TOPIC, GET /subscribe?topic=PATTERN&where=FILTER, and GET /, /health, /metrics, /status and /subscriptions;"
                    + " GET /openapi.json also has those under /sets, /queues, /rules, /bridges, /connections, /sessions, /users, /backups and /cluster, where a / in a name is written %2F";

    private static final Pattern ON_ANY_NODE =
            Pattern.compile("GET /(health|metrics|cluster|openapi.json|console/\\{file}|)|\\w+ /console/session");

    /** A request, and the route that answers it. */
    record Call(Route route, Request request) {}

    static Routes of(
            EventRoutes events,
            SetRoutes sets,
            QueueRoutes queues,
            RuleRoutes rules,
            BridgeRoutes bridges,
            ClientRoutes clients,
            BackupRoutes backups,
            ClusterRoutes cluster,
            MonitoringRoutes monitoring) {
        return new Routes(
                List.of(
                        Route.of("POST /topics/{topic*}", events::publish)
                                .taking("headers", "raw", "idempotency-header")
                                .withoutLoginIf(events::isSigned),
                        Route.of("GET /subscribe", events::subscribe)
                                .taking(
                                        "topic",
                                        "where",
                                        "from",
                                        "envelope",
                                        "drop-oldest",
                                        "epoch",
                                        "set",
                                        "payloads",
                                        "select",
                                        "until"),
                        Route.of("PUT /sets/{set}/filters/{id}", sets::putFilter),
                        Route.of("GET /sets/{set}/filters/{id}", sets::getFilter),
                        Route.of("DELETE /sets/{set}/filters/{id}", sets::deleteFilter),
                        Route.of("GET /sets/{set}/filters", sets::listFilters).taking("after", "limit"),
                        Route.of("POST /sets/{set}/filters", sets::load).taking("replace", "topic"),
                        Route.of("POST /sets/{set}/match", sets::match).taking("topic", "payloads", "raw"),
                        Route.of("GET /sets/{set}", sets::get),
                        Route.of("DELETE /sets/{set}", sets::drop),
                        Route.of("GET /sets", sets::list).taking("after", "limit", "search"),
                        Route.of("PUT /queues/{name}", queues::create),
                        Route.of("PATCH /queues/{name}", queues::update),
                        Route.of("GET /queues/{name}", queues::get),
                        Route.of("DELETE /queues/{name}", queues::delete),
                        Route.of("GET /queues/{name}/events", queues::peek).taking("from", "limit", "payloads", "dead"),
                        Route.of("POST /queues/{name}/purge", queues::purge),
                        Route.of("POST /queues/{name}/redrive", queues::redrive),
                        Route.of("GET /queues", queues::list).taking("after", "limit", "search", "attention"),
                        Route.of("PUT /rules/{name}", rules::create),
                        Route.of("GET /rules/{name}", rules::get),
                        Route.of("DELETE /rules/{name}", rules::delete),
                        Route.of("GET /rules", rules::list).taking("after", "limit", "search", "attention"),
                        Route.of("GET /trace/{offset}", rules::trace),
                        Route.of("PUT /bridges/{name}", bridges::create),
                        Route.of("GET /bridges/{name}", bridges::get),
                        Route.of("DELETE /bridges/{name}", bridges::delete),
                        Route.of("GET /bridges", bridges::list).taking("after", "limit", "search", "attention"),
                        Route.of("POST /queues/{name}/forward", bridges::forward)
                                .taking("after", "target", "wait"),
                        Route.of("GET /inboxes/{bridge}", bridges::describeInbox),
                        Route.of("POST /inboxes/{bridge}", bridges::receive).taking("after"),
                        Route.of("DELETE /inboxes/{bridge}", bridges::deleteInbox),
                        Route.of("GET /connections", clients::connections).taking("after", "limit", "search", "sort"),
                        Route.of("GET /connections/{id}", clients::connection),
                        Route.of("DELETE /connections/{id}", clients::closeConnection),
                        Route.of("GET /sessions", clients::sessions).taking("after", "limit", "search", "offline"),
                        Route.of("DELETE /sessions/{client_id}", clients::deleteSession),
                        Route.of("GET /users", clients::users).taking("after", "limit", "search", "attention"),
                        Route.of("POST /backups", backups::open),
                        Route.of("GET /backups/{id}/files", backups::list).taking("after"),
                        Route.of("GET /backups/{id}/files/{name*}", backups::read)
                                .taking("offset", "limit"),
                        Route.of("DELETE /backups/{id}", backups::release).taking("finished"),
                        Route.of("GET /cluster", cluster::status),
                        Route.of("PUT /cluster/nodes/{node}", cluster::add),
                        Route.of("DELETE /cluster/nodes/{node}", cluster::remove),
                        Route.of("POST /cluster/handover", cluster::handOver).taking("to"),
                        Route.of("GET /health", monitoring::health)
                                .ignoringOtherParameters()
                                .withoutLoginIf(request -> true),
                        Route.of("GET /metrics", monitoring::metrics).ignoringOtherParameters(),
                        Route.of("GET /status", monitoring::status).ignoringOtherParameters(),
                        Route.of("GET /subscriptions", monitoring::subscriptions)
                                .taking("from", "limit", "search", "sort", "attention"),
                        Route.of("GET /subscriptions/{subscription*}", monitoring::subscription)
                                .ignoringOtherParameters(),
                        Route.of("GET /openapi.json", Assets::openApi),
                        Route.of("GET /", Assets::console)
                                .ignoringOtherParameters()
                                .withoutLoginIf(Routes::isFromBrowser),
                        // These are the console's own, and may change with it.
                        Route.of("GET /console/check", monitoring::check).ignoringOtherParameters(),
                        Route.of("POST /console/explain", monitoring::explain).ignoringOtherParameters(),
                        Route.of("POST /console/session", clients::signIn),
                        Route.of("GET /console/session", clients::signedIn),
                        Route.of("DELETE /console/session", clients::signOut),
                        Route.of("GET /console/{file}", Assets::consoleFile)
                                .ignoringOtherParameters()
                                .withoutLoginIf(request -> true)),
                false);
    }

    /** For a node that does not lead. The routes that need the stored state are refused. */
    Routes forStandby() {
        return new Routes(
                table.stream()
                        .map(route -> ON_ANY_NODE.matcher(route.toString()).matches()
                                ? route
                                : new Route(route.method(), route.template(), null, request -> false, Routes::noLeader))
                        .toList(),
                true);
    }

    private static void noLeader(Request request, Exchange exchange) {
        throw HttpError.of(new SluiceException(
                Code.SHUTTING_DOWN, true, "this node finds no leader of its cluster; try again, or try another node"));
    }

    /** A load balancer's or an orchestrator's probe. It may come by any name, and without a client certificate. */
    static boolean isHealthCheck(HttpRequest head) {
        return head.uri().equals("/health") || head.uri().startsWith("/health?");
    }

    /** A browser gets the page, on which it signs in. A program is asked for a login, as on the other routes. */
    private static boolean isFromBrowser(Request request) {
        return requireNonNullElse(request.header("Accept"), "").contains("text/html");
    }

    static HttpError notFound() {
        return new HttpError(HttpResponseStatus.NOT_FOUND, SUMMARY);
    }

    /** A request that no route takes gets one that refuses it, after the login that its path needs. */
    Call find(HttpRequest head) {
        Target target = Target.of(head);
        List<String> template = null;
        List<String> allowed = new ArrayList<>(0);
        Call nearest = null;
        for (Route route : table) {
            // The first template that fits owns the path.
            List<String> arguments =
                    template == null || template.equals(route.template()) ? route.argumentsIn(target.segments()) : null;
            if (arguments != null) {
                template = route.template();
                nearest = new Call(route, new Request(head, target, arguments));
                if (route.method().equals(head.method()) || (head.method().equals(HttpMethod.HEAD) && hasHead(route))) {
                    return nearest;
                }
                allowed.add(route.method() + (hasHead(route) ? ", HEAD" : ""));
            }
        }
        HttpError refusal = nearest == null ? notFound() : HttpError.methodNotAllowed(SUMMARY, allowed);
        boolean needsLogin = nearest == null || nearest.route.needsLogin().test(nearest.request);
        Route refusing =
                new Route(head.method(), target.segments(), null, request -> needsLogin, (request, exchange) -> {
                    throw refusal;
                });
        return new Call(refusing, new Request(head, target, List.of()));
    }

    /** A stream has no end, and so no length to tell. */
    private static boolean hasHead(Route route) {
        return route.method().equals(HttpMethod.GET) && !route.template().get(1).equals("subscribe");
    }
}
