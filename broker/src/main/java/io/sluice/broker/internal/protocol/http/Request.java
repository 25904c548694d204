package io.sluice.broker.internal.protocol.http;

import io.netty.handler.codec.http.HttpRequest;
import io.sluice.broker.internal.admin.Search;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A request's head, as a route has matched it.
 *
 * @param arguments what stands for the names in the route's template, in their order
 */
record Request(HttpRequest head, Target target, List<String> arguments) {
    /** With {@code attention}, a queue or a rule is listed if an event has waited for it this long. */
    static final long LONG_WAIT_MILLIS = 60_000;

    private static final int DEFAULT_ROWS = 100;
    private static final int MAX_ROWS = 1000;

    String argument(int index) {
        return arguments.get(index);
    }

    String parameter(String name, String absent) {
        return target.parameters().getOrDefault(name, absent);
    }

    /** The parameter {@code topic}, where it is a pattern. A + that was not encoded arrives as a space. */
    String topicPattern() {
        return parameter("topic", "#").replaceAll("(?<=^|/) (?=/|$)", "+");
    }

    /** The most rows that a page of a listing is to have. */
    int limit() {
        return target.number("limit", DEFAULT_ROWS, 1, MAX_ROWS);
    }

    /** The parameter {@code after}, where it is a number, or 0. */
    long numberAfter() {
        String after = parameter("after", "");
        if (!after.isEmpty() && !Amounts.isOffset(after)) {
            throw HttpError.badRequest("after is the next of the page before");
        }
        return after.isEmpty() ? 0 : Long.parseLong(after);
    }

    Search search() {
        return new Search(parameter("search", ""));
    }

    /** The first of that name. Each character stands for one byte. */
    @Nullable
    String header(String name) {
        return head.headers().get(name);
    }
}
