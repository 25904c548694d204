package io.sluice.broker.internal.protocol.http;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.admin.Json;
import io.sluice.broker.internal.backup.Backups;
import java.time.Instant;

/** The routes under {@code /backups}. */
final class BackupRoutes {
    private final Backups backups;

    BackupRoutes(Backups backups) {
        this.backups = backups;
    }

    void open(Request request, Exchange exchange) {
        exchange.answer(
                backups.open(exchange.user()),
                opened -> Page.json(new Json()
                        .with("id", opened.id())
                        .with("time", Instant.ofEpochMilli(opened.timeMillis()).toString())
                        .with("epoch", opened.epoch())
                        .with("store", opened.storeId())));
    }

    void list(Request request, Exchange exchange) {
        exchange.answer(
                backups.list(exchange.user(), request.argument(0), request.parameter("after", "")),
                page -> Page.listing(
                        "files",
                        page.files(),
                        (file, out) -> {
                            out.writeStringField("name", file.name());
                            out.writeNumberField("bytes", file.bytes());
                            out.writeStringField("sha256", file.sha256());
                        },
                        page.next()));
    }

    void read(Request request, Exchange exchange) {
        String offset = request.parameter("offset", "0");
        if (!Amounts.isOffset(offset)) {
            throw HttpError.badRequest("offset is a number of bytes");
        }
        int most = request.target().number("limit", Backups.MAX_READ_BYTES, 1, Backups.MAX_READ_BYTES);
        exchange.answer(
                backups.read(exchange.user(), request.argument(0), request.argument(1), Long.parseLong(offset), most),
                bytes -> new Page(HttpResponseStatus.OK, "application/octet-stream", bytes));
    }

    void release(Request request, Exchange exchange) {
        exchange.answer(
                backups.release(
                        exchange.user(), request.argument(0), request.target().flag("finished")),
                unused -> Page.count("deleted", 1));
    }
}
