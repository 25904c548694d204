package io.sluice.broker.internal.protocol.http;

import io.sluice.broker.internal.admin.Clients;
import io.sluice.broker.internal.admin.Inspector;
import io.sluice.broker.internal.admin.Json;
import io.sluice.broker.internal.security.Authenticator;
import io.sluice.broker.internal.security.User;

/** The routes under {@code /connections}, {@code /sessions} and {@code /users}, and the console's signing in. */
final class ClientRoutes {
    private final Clients clients;
    private final Inspector inspector;
    private final Authenticator authenticator;

    ClientRoutes(Clients clients, Inspector inspector, Authenticator authenticator) {
        this.clients = clients;
        this.inspector = inspector;
        this.authenticator = authenticator;
    }

    void connections(Request request, Exchange exchange) {
        User viewer = exchange.user();
        long after = request.numberAfter();
        int most = request.limit();
        Clients.Order order = request.target().choice("sort", Clients.Order.ID);
        exchange.answer(
                inspector.list(() -> clients.connections(viewer, after, most, request.search(), order)), Page::json);
    }

    void connection(Request request, Exchange exchange) {
        exchange.answer(Page.json(clients.connection(exchange.user(), idIn(request))));
    }

    void closeConnection(Request request, Exchange exchange) {
        exchange.answer(clients.closeConnection(exchange.user(), idIn(request)), unused -> Page.count("closed", 1));
    }

    void sessions(Request request, Exchange exchange) {
        User viewer = exchange.user();
        int most = request.limit();
        String offline = request.target().parameters().get("offline");
        Long offlineMillis =
                offline == null ? null : offline.matches("0?|0[a-z]+") ? 0 : Amounts.millis("offline", offline);
        exchange.answer(
                inspector
                        .list(() -> clients.sessions(
                                viewer, request.parameter("after", ""), most, request.search(), offlineMillis))
                        .thenCompose(found -> clients.describe(found, most)),
                Page::json);
    }

    void deleteSession(Request request, Exchange exchange) {
        exchange.answer(
                clients.deleteSession(exchange.user(), request.argument(0)), unused -> Page.count("deleted", 1));
    }

    void users(Request request, Exchange exchange) {
        User viewer = exchange.user();
        int most = request.limit();
        boolean onlyNearLimit = request.target().flag("attention");
        exchange.answer(
                inspector.list(() ->
                        clients.users(viewer, request.parameter("after", ""), most, request.search(), onlyNearLimit)),
                Page::json);
    }

    void signIn(Request request, Exchange exchange) {
        exchange.answer(Page.json(describe(exchange.user())
                .with("token", exchange.user().name().isEmpty() ? null : authenticator.signIn(exchange.login()))));
    }

    void signedIn(Request request, Exchange exchange) {
        exchange.answer(Page.json(describe(exchange.user())));
    }

    void signOut(Request request, Exchange exchange) {
        authenticator.signOut(Authorization.credentials(request.head()).secret());
        exchange.answer(Page.json("{}"));
    }

    private static Json describe(User user) {
        return new Json()
                .with("user", user.name().isEmpty() ? null : user.name())
                .with("admin", user.isAdmin());
    }

    private static long idIn(Request request) {
        if (!Amounts.isOffset(request.argument(0))) {
            throw HttpError.badRequest("a connection's id is a number, as in /connections/42");
        }
        return Long.parseLong(request.argument(0));
    }
}
