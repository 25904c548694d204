package io.sluice.broker.internal.protocol.http;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonGenerator;
import io.sluice.broker.internal.sets.FilterSets;
import io.sluice.broker.internal.store.StoredFilter;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sets and their filters, in requests and in answers. */
final class FilterJson {
    /** {@code matches} is ignored, so that what a listing gives can be loaded again. */
    private static final List<String> KEYS = List.of("id", "where", "topic", "payload", "expires", "matches");

    private FilterJson() {}

    /** {@code pathId} is the id in the request's path, if it has one. */
    static StoredFilter read(JsonObject given, @Nullable String pathId, String defaultTopic, long nowMillis) {
        given.allowOnly(KEYS);
        String ownId = given.textOrInteger("id");
        String id = ownId != null ? ownId : pathId;
        if (id == null) {
            throw HttpError.badRequest("a filter needs an id");
        }
        if (pathId != null && !pathId.equals(id)) {
            throw HttpError.badRequest("the id in the body is not the one in the path");
        }
        String where = given.text("where");
        if (where == null) {
            throw HttpError.badRequest("a filter needs a where; an empty one takes every event");
        }
        JsonValue payload = given.get("payload");
        String expires = given.textOrNumber("expires");
        return new StoredFilter(
                id,
                requireNonNullElse(given.text("topic"), defaultTopic),
                where,
                payload == null ? "" : payload.toCompactJson(),
                expires == null ? 0 : Amounts.futureTime("expires", expires, nowMillis));
    }

    static void write(FilterSets.FilterInfo info, JsonGenerator out) throws IOException {
        StoredFilter filter = info.filter();
        out.writeStringField("id", filter.id());
        out.writeStringField("where", filter.filter());
        out.writeStringField("topic", filter.topicPattern());
        if (!filter.payload().isEmpty()) {
            out.writeFieldName("payload");
            out.writeRawValue(filter.payload());
        }
        if (filter.expiresAtMillis() != 0) {
            out.writeStringField(
                    "expires", Instant.ofEpochMilli(filter.expiresAtMillis()).toString());
        }
        out.writeNumberField("matches", info.matches());
    }

    static void writeSet(FilterSets.SetInfo set, JsonGenerator out) throws IOException {
        out.writeStringField("name", set.name());
        out.writeStringField("owner", set.owner().isEmpty() ? null : set.owner());
        out.writeNumberField("filters", set.filters());
        out.writeNumberField("matches", set.matches());
    }
}
