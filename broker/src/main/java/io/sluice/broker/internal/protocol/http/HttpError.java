package io.sluice.broker.internal.protocol.http;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.admin.Json;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.List;

/** A request that gets this status, and the reason as JSON. */
final class HttpError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final transient HttpResponseStatus status;
    final Code code;

    /** For a 405: the methods that the path takes. */
    final String allowedMethods;

    private final int column;
    private final long line;

    HttpError(HttpResponseStatus status, String reason) {
        this(
                status,
                switch (status.code()) {
                    case 403 -> Code.FORBIDDEN;
                    case 404 -> Code.NOT_FOUND;
                    case 413 -> Code.TOO_LARGE;
                    default -> Code.BAD_REQUEST;
                },
                reason,
                0,
                0,
                "");
    }

    private HttpError(
            HttpResponseStatus status, Code code, String reason, int column, long line, String allowedMethods) {
        super(reason, null, false, false);
        this.status = status;
        this.code = code;
        this.column = column;
        this.line = line;
        this.allowedMethods = allowedMethods;
    }

    static HttpError badRequest(String reason) {
        return new HttpError(HttpResponseStatus.BAD_REQUEST, reason);
    }

    static HttpError tooLarge(String reason) {
        return new HttpError(HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE, reason);
    }

    static HttpError methodNotAllowed(String reason, List<String> allowed) {
        return new HttpError(
                HttpResponseStatus.METHOD_NOT_ALLOWED, Code.BAD_REQUEST, reason, 0, 0, String.join(", ", allowed));
    }

    static HttpError of(SluiceException refusal) {
        HttpResponseStatus status = switch (refusal.code()) {
            case UNAUTHENTICATED -> HttpResponseStatus.UNAUTHORIZED;
            case FORBIDDEN -> HttpResponseStatus.FORBIDDEN;
            case NOT_FOUND -> HttpResponseStatus.NOT_FOUND;
            case CONFLICT -> HttpResponseStatus.CONFLICT;
            case TOO_LARGE -> HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE;
            case TIMEOUT -> HttpResponseStatus.REQUEST_TIMEOUT;
            case BACKLOG_FULL, STORAGE -> HttpResponseStatus.INSUFFICIENT_STORAGE;
            case LIMIT_REACHED, SHUTTING_DOWN -> HttpResponseStatus.SERVICE_UNAVAILABLE;
            case OTHER -> HttpResponseStatus.INTERNAL_SERVER_ERROR;
            default -> HttpResponseStatus.BAD_REQUEST;
        };
        return new HttpError(status, refusal.code(), String.valueOf(refusal.getMessage()), refusal.column(), 0, "");
    }

    /** The same error for a line of the body, which the new reason names. */
    HttpError atLine(long number, String reason) {
        return new HttpError(status, code, reason, column, number, allowedMethods);
    }

    String toJson() {
        return new Json()
                .with("error", getMessage())
                .with("line", line > 0 ? line : null)
                .with("column", column > 0 ? column : null)
                .toString();
    }
}
