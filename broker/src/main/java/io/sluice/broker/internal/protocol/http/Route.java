package io.sluice.broker.internal.protocol.http;

import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One row of the table of {@link Routes}.
 *
 * @param template the path's segments. {@code {name}} stands for any one, and a last {@code {name*}} for all the rest.
 * @param parameters those that its query may have; null if others are ignored
 */
record Route(
        HttpMethod method,
        List<String> template,
        @Nullable List<String> parameters,
        Predicate<Request> needsLogin,
        Handler handler) {
    /** Runs on the connection's thread, and must lead to an answer or throw a refusal. */
    interface Handler {
        void handle(Request request, Exchange exchange);
    }

    /** A route that needs a login and takes no parameters, from a text such as {@code GET /sets/{set}}. */
    static Route of(String methodAndPath, Handler handler) {
        String[] parts = methodAndPath.split(" ", 2);
        return new Route(
                HttpMethod.valueOf(parts[0]), List.of(parts[1].split("/", -1)), List.of(), request -> true, handler);
    }

    Route taking(String... names) {
        return new Route(method, template, List.of(names), needsLogin, handler);
    }

    Route ignoringOtherParameters() {
        return new Route(method, template, null, needsLogin, handler);
    }

    Route withoutLoginIf(Predicate<Request> isExempt) {
        return new Route(method, template, parameters, isExempt.negate(), handler);
    }

    /** Whether it changes what the broker keeps, as opposed to reading, publishing, forwarding or trying something out. */
    boolean isChange() {
        return !method.equals(HttpMethod.GET)
                && Stream.of("topics", "console", "match", "forward", "inboxes").noneMatch(template::contains);
    }

    /** What stands for the template's names in that path, or null if the path is not this route's. */
    @Nullable
    List<String> argumentsIn(List<String> segments) {
        int last = template.size() - 1;
        boolean takesRest = template.get(last).endsWith("*}");
        if (takesRest ? segments.size() <= last : segments.size() != template.size()) {
            return null;
        }
        List<String> arguments = new ArrayList<>(0);
        for (int i = 0; i <= last; i++) {
            if (takesRest && i == last) {
                arguments.add(String.join("/", segments.subList(i, segments.size())));
            } else if (template.get(i).startsWith("{")) {
                arguments.add(segments.get(i));
            } else if (!template.get(i).equals(segments.get(i))) {
                return null;
            }
        }
        return arguments;
    }

    void handle(Request request, Exchange exchange) {
        if (parameters != null) {
            request.target().allowOnly(parameters);
        }
        handler.handle(request, exchange);
    }

    @Override
    public String toString() {
        return method + " " + String.join("/", template);
    }
}
