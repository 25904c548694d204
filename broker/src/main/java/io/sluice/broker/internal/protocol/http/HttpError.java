package io.sluice.broker.internal.protocol.http;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.admin.Json;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;

/** A request that gets this status, and the reason as JSON. */
final class HttpError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final transient HttpResponseStatus status;
    final Code code;
    final int column;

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
                0);
    }

    private HttpError(HttpResponseStatus status, Code code, String reason, int column) {
        super(reason, null, false, false);
        this.status = status;
        this.code = code;
        this.column = column;
    }

    static HttpError of(SluiceException refusal) {
        HttpResponseStatus status = switch (refusal.code()) {
            case UNAUTHENTICATED -> HttpResponseStatus.UNAUTHORIZED;
            case FORBIDDEN -> HttpResponseStatus.FORBIDDEN;
            case NOT_FOUND -> HttpResponseStatus.NOT_FOUND;
            case TOO_LARGE -> HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE;
            case TIMEOUT -> HttpResponseStatus.REQUEST_TIMEOUT;
            case BACKLOG_FULL, STORAGE -> HttpResponseStatus.INSUFFICIENT_STORAGE;
            case LIMIT_REACHED, SHUTTING_DOWN -> HttpResponseStatus.SERVICE_UNAVAILABLE;
            case OTHER -> HttpResponseStatus.INTERNAL_SERVER_ERROR;
            default -> HttpResponseStatus.BAD_REQUEST;
        };
        return new HttpError(status, refusal.code(), String.valueOf(refusal.getMessage()), refusal.column());
    }

    String toJson() {
        return new Json()
                .with("error", getMessage())
                .with("column", column > 0 ? column : null)
                .toString();
    }
}
