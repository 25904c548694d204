package io.sluice.broker.internal.protocol.http;

import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The routes that serve this package's resources. */
final class Assets {
    private static final Pattern CONSOLE_FILE = Pattern.compile("[a-z-]+\\.(html|css|js|svg)");
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

    private Assets() {}

    static void openApi(Request request, Exchange exchange) {
        exchange.answer(read("openapi.json", "application/json"));
    }

    static void console(Request request, Exchange exchange) {
        exchange.answer(consolePage("index.html"));
    }

    static void consoleFile(Request request, Exchange exchange) {
        exchange.answer(consolePage(request.argument(0)));
    }

    private static Page consolePage(String file) {
        Matcher name = CONSOLE_FILE.matcher(file);
        if (!name.matches()) {
            throw Routes.notFound();
        }
        return read("console/" + file, TYPES.get(name.group(1)) + "; charset=utf-8");
    }

    private static Page read(String resource, String contentType) {
        try (InputStream in = Assets.class.getResourceAsStream(resource)) {
            if (in == null) {
                throw Routes.notFound();
            }
            return new Page(HttpResponseStatus.OK, contentType, in.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
