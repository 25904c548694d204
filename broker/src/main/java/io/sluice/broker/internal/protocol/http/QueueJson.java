package io.sluice.broker.internal.protocol.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonGenerator;
import io.sluice.broker.internal.queue.QueueInfo;
import io.sluice.broker.internal.queue.QueueSpec;
import io.sluice.broker.internal.security.PostTargets;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.broker.internal.store.Webhook;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Queues in requests and in answers. */
final class QueueJson {
    /** What a definition that gives nothing describes. */
    static final QueueSpec DEFAULT = new QueueSpec(false, "#", "", null, QueueSettings.DEFAULT);

    private static final List<String> KEYS = List.of(
            "topic",
            "where",
            "set",
            "exclusive",
            "from",
            "max_backlog",
            "when_full",
            "expire",
            "ack_timeout",
            "retry",
            "max_tries",
            "post",
            "secret");

    private QueueJson() {}

    /** The queue with what the request gives. A key that is absent changes nothing, and null restores the default. */
    static QueueSpec apply(JsonObject given, QueueSpec before) {
        given.allowOnly(KEYS);
        String where = given.text("where");
        String set = given.text("set");
        boolean hasFilter = where != null && !where.isBlank();
        if (hasFilter && set != null) {
            throw HttpError.badRequest("a queue takes where or set, and not both");
        }
        return new QueueSpec(
                given.has("exclusive") ? given.isTrue("exclusive") : before.isExclusive(),
                given.has("topic") ? requireNonNullElse(given.text("topic"), "#") : before.topicPattern(),
                hasFilter ? requireNonNull(where) : given.has("where") || set != null ? "" : before.filter(),
                given.has("set") || where != null ? set : before.set(),
                settings(given, before.settings()));
    }

    static void write(QueueInfo queue, String lastFailure, long nowMillis, JsonGenerator out) throws IOException {
        QueueSettings settings = queue.effective();
        Webhook webhook = settings.webhook();
        out.writeStringField("name", queue.name());
        writeText("owner", queue.owner(), out);
        out.writeStringField("topic", queue.spec().topicPattern());
        writeText("where", queue.spec().filter(), out);
        out.writeStringField("set", queue.spec().set());
        out.writeBooleanField("exclusive", queue.spec().isExclusive());
        out.writeNumberField("max_backlog", settings.maxBacklogBytes());
        out.writeStringField("when_full", settings.dropsOldest() ? "drop-oldest" : "refuse");
        writeSeconds("expire", settings.expireMillis(), out);
        writeSeconds("ack_timeout", settings.ackTimeoutMillis(), out);
        writeSeconds("retry_first", settings.firstRetryMillis(), out);
        writeSeconds("retry_longest", settings.longestRetryMillis(), out);
        out.writeObjectField("max_tries", settings.maxTries() == 0 ? null : settings.maxTries());
        out.writeStringField("post", webhook == null ? null : PostTargets.originOf(webhook.url()));
        out.writeBooleanField("signed", webhook != null && !webhook.secret().isEmpty());
        out.writeNumberField("events", queue.events());
        out.writeNumberField("bytes", queue.bytes());
        writeSeconds("oldest_age", queue.oldestMillis() == 0 ? 0 : Math.max(1, nowMillis - queue.oldestMillis()), out);
        out.writeNumberField("consumers", queue.activity().consumers());
        out.writeNumberField("in_flight", queue.activity().inFlight());
        out.writeNumberField("delayed", queue.activity().delayed());
        out.writeNumberField("matches", queue.matches());
        out.writeNumberField("refusals", queue.refusals());
        out.writeBooleanField("full", queue.isFull());
        out.writeNumberField("dead_letters", queue.deadLetters());
        out.writeBooleanField("backfilling", queue.isBackfilling());
        writeText("last_failure", lastFailure, out);
    }

    private static QueueSettings settings(JsonObject given, QueueSettings before) {
        return new QueueSettings(
                number(given, "max_backlog", before.maxBacklogBytes(), QueueJson::backlog),
                given.has("when_full") ? dropsOldest(given.text("when_full")) : before.dropsOldest(),
                number(given, "expire", before.expireMillis(), text -> Amounts.millis("expire", text)),
                number(given, "ack_timeout", before.ackTimeoutMillis(), text -> Amounts.millis("ack_timeout", text)),
                // One time alone is both the first pause and the longest.
                number(given, "retry", before.firstRetryMillis(), text -> Amounts.millis("retry", ends(text)[0])),
                number(given, "retry", before.longestRetryMillis(), text -> Amounts.millis("retry", ends(text)[1])),
                (int) number(given, "max_tries", before.maxTries(), QueueJson::tries),
                webhook(given, before.webhook()));
    }

    private static long number(JsonObject given, String name, long before, ToLongFunction<String> parse) {
        String text = given.textOrNumber(name);
        return text != null ? parse.applyAsLong(text) : given.has(name) ? 0 : before;
    }

    private static String[] ends(String range) {
        return range.contains("..") ? range.split("\\.\\.", 2) : new String[] {range, range};
    }

    private static long backlog(String text) {
        long bytes = Amounts.bytes("max_backlog", text);
        if (bytes == 0) {
            throw HttpError.badRequest("max_backlog is at least 1 byte");
        }
        return bytes;
    }

    private static long tries(String text) {
        if (!text.matches("[1-9][0-9]{0,8}")) {
            throw HttpError.badRequest("max_tries is a whole number from 1 to 999999999");
        }
        return Long.parseLong(text);
    }

    private static boolean dropsOldest(@Nullable String whenFull) {
        return switch (requireNonNullElse(whenFull, "refuse")) {
            case "refuse" -> false;
            case "drop-oldest" -> true;
            default -> throw HttpError.badRequest("when_full is refuse or drop-oldest");
        };
    }

    private static @Nullable Webhook webhook(JsonObject given, @Nullable Webhook before) {
        String url = given.has("post") || before == null ? given.text("post") : before.url();
        String secret = given.text("secret");
        if (secret != null && (url == null || secret.isEmpty())) {
            throw HttpError.badRequest(
                    url == null ? "a secret signs what a queue posts, so it goes with post" : "the secret is empty");
        }
        String kept = given.has("secret") || before == null ? "" : before.secret();
        return url == null ? null : new Webhook(url, requireNonNullElse(secret, kept));
    }

    private static void writeText(String name, String text, JsonGenerator out) throws IOException {
        out.writeStringField(name, text.isEmpty() ? null : text);
    }

    private static void writeSeconds(String name, long millis, JsonGenerator out) throws IOException {
        out.writeFieldName(name);
        if (millis == 0) {
            out.writeNull();
        } else {
            out.writeNumber(BigDecimal.valueOf(millis, 3).stripTrailingZeros().toPlainString());
        }
    }
}
