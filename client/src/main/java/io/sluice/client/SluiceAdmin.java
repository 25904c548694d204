package io.sluice.client;

import static io.sluice.client.internal.HttpTransport.encode;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.internal.HttpTransport;
import io.sluice.client.internal.JsonObject;
import io.sluice.client.internal.JsonText;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Manages a broker's filter sets, queues, rules and bridges, through its HTTP routes. Get one from {@link SluiceClient#admin} or {@link
 * SluiceClient.Builder#admin}. Thread-safe, and needs no closing.
 *
 * <p>Each call waits for its answer, and a change is stored and in effect when it returns. Failures are {@link
 * SluiceException}s, with {@code NOT_FOUND} for what does not exist. A stream asks for its pages as it is read, so it shows no
 * single moment, and may throw on the way.
 *
 * <p>With a list of servers, a call waits up to 10 seconds for one that has a leader. It is repeated on another if it cannot have
 * taken effect, or if it only reads, puts, creates or updates.
 */
public final class SluiceAdmin {
    private static final int CHUNK_CHARACTERS = 64 << 10;

    private final HttpTransport http;

    SluiceAdmin(HttpTransport http) {
        this.http = http;
    }

    /** Adds a filter, or replaces the one with its id. The first one makes the set. */
    public PutResult putFilter(String set, SetFilter filter) {
        return new PutResult(call(
                "PUT",
                filterPath(set, filter.id()),
                filter.definition().without("id").toJson()));
    }

    public SetFilter filter(String set, String id) {
        return new SetFilter(get(filterPath(set, id)));
    }

    public void deleteFilter(String set, String id) {
        call("DELETE", filterPath(set, id), null);
    }

    public Stream<SetFilter> filters(String set) {
        return http.list(setPath(set) + "/filters", "filters").map(SetFilter::new);
    }

    /**
     * Adds or replaces any number of filters, all or none. They are sent as the iterator gives them, on the calling thread. If
     * it throws, nothing changes. If the broker refuses one, {@link SluiceException#line} says which.
     */
    public LoadResult loadFilters(String set, Iterator<SetFilter> filters) {
        return load(setPath(set) + "/filters", filters);
    }

    /** As {@link #loadFilters}, but the set then has only these. Each event meets either the old set or the new one. */
    public LoadResult replaceFilters(String set, Iterator<SetFilter> filters) {
        return load(setPath(set) + "/filters?replace=true", filters);
    }

    /** The filters of the set that an event with this topic and JSON body would match. It publishes nothing. */
    public Matches match(String set, String topic, String body) {
        return Matches.in(parse(http.query(setPath(set) + "/match?payloads=true&topic=" + encode(topic), body)));
    }

    public SetInfo set(String name) {
        return new SetInfo(get(setPath(name)));
    }

    /** Those that the user may use. */
    public Stream<SetInfo> sets() {
        return http.list("/sets", "sets").map(SetInfo::new);
    }

    /** Returns how many filters it had. */
    public long deleteSet(String name) {
        return call("DELETE", setPath(name), null).number("deleted");
    }

    /** Makes a queue, unless that very queue is there already. One with another definition is a {@code CONFLICT}. */
    public PutResult createQueue(String name, QueueDefinition definition) {
        return new PutResult(call("PUT", queuePath(name), definition.json.toJson()));
    }

    /** Changes what is given, and keeps the rest and the queue's events. */
    public QueueInfo updateQueue(String name, QueueDefinition changes) {
        return new QueueInfo(call("PATCH", queuePath(name), changes.json.toJson()));
    }

    public QueueInfo queue(String name) {
        return new QueueInfo(get(queuePath(name)));
    }

    /** Those that the user may use, with durable subscriptions and groups. */
    public Stream<QueueInfo> queues() {
        return http.list("/queues", "queues").map(QueueInfo::new);
    }

    /** Removes the queue with its events. */
    public void deleteQueue(String name) {
        call("DELETE", queuePath(name), null);
    }

    /** The queue's events from an offset on, or with 0 from the oldest. It changes nothing. */
    public Stream<QueuedEvent> peek(String name, long fromOffset) {
        return peekAt(queuePath(name) + "/events?payloads=true&from=", fromOffset);
    }

    /** As {@link #peek}, for the events that a {@link #redrive} would give back. Each has its {@link QueuedEvent#reason}. */
    public Stream<QueuedEvent> peekDeadLetters(String name, long fromOffset) {
        return peekAt(queuePath(name) + "/events?dead=true&payloads=true&from=", fromOffset);
    }

    /** Drops the queue's events, except those that a consumer has. Returns how many. */
    public long purge(String name) {
        return call("POST", queuePath(name) + "/purge", null).number("purged");
    }

    /** Gives the queue its dead letters again. Returns how many. */
    public long redrive(String name) {
        return call("POST", queuePath(name) + "/redrive", null).number("redriven");
    }

    /** Makes a live rule, which takes the events from now on. Making the same rule again changes nothing. */
    public PutResult createRule(String name, String statement) {
        return new PutResult(call("PUT", rulePath(name), ruleOf(statement).toJson()));
    }

    /** As {@link #createRule(String, String)}, for a rule that starts in the history at that offset. With 0 it takes all. */
    public PutResult createRule(String name, String statement, long fromOffset) {
        return createRuleFrom(name, statement, Long.toString(fromOffset));
    }

    /** As {@link #createRule(String, String)}, for a rule that starts with the events that were stored from that time on. */
    public PutResult createRule(String name, String statement, Instant from) {
        return createRuleFrom(name, statement, from.toString());
    }

    public RuleInfo rule(String name) {
        return new RuleInfo(get(rulePath(name)));
    }

    /** In the order of their names, fetched a page at a time. */
    public Stream<RuleInfo> rules() {
        return http.list("/rules", "rules").map(RuleInfo::new);
    }

    /** Deletes its state too, so its open windows give no rows. */
    public void deleteRule(String name) {
        call("DELETE", rulePath(name), null);
    }

    /** Makes a bridge, once the broker has reached the other end. Making the same bridge again changes nothing. It takes an admin. */
    public PutResult createBridge(String name, BridgeDefinition definition) {
        return new PutResult(call("PUT", bridgePath(name), definition.json.toJson()));
    }

    public BridgeInfo bridge(String name) {
        return new BridgeInfo(get(bridgePath(name)));
    }

    /** In the order of their names. */
    public Stream<BridgeInfo> bridges() {
        return http.list("/bridges", "bridges").map(BridgeInfo::new);
    }

    /** Deletes the events that wait for it too. Returns a warning if those are on a broker that cannot be reached. */
    public List<String> deleteBridge(String name) {
        return call("DELETE", bridgePath(name), null).strings("warnings");
    }

    private static String bridgePath(String name) {
        return "/bridges/" + segment(name, "a bridge's name");
    }

    private PutResult createRuleFrom(String name, String statement, String from) {
        return new PutResult(call(
                "PUT",
                rulePath(name),
                ruleOf(statement).with("from", JsonText.of(from)).toJson()));
    }

    private static JsonObject ruleOf(String statement) {
        return JsonObject.EMPTY.with("statement", JsonText.of(statement));
    }

    private static String rulePath(String name) {
        return "/rules/" + segment(name, "a rule's name");
    }

    private Stream<QueuedEvent> peekAt(String start, long fromOffset) {
        return http.paged(
                        start + fromOffset,
                        "events",
                        (page, events) -> events.isEmpty()
                                ? null
                                : start
                                        + (events.get(events.size() - 1)
                                                        .object()
                                                        .number("offset")
                                                + 1))
                .map(QueuedEvent::new);
    }

    private LoadResult load(String target, Iterator<SetFilter> filters) {
        return new LoadResult(parse(http.upload(target, new Iterator<>() {
            @Override
            public boolean hasNext() {
                return filters.hasNext();
            }

            @Override
            public byte[] next() {
                StringBuilder lines = new StringBuilder();
                do {
                    lines.append(filters.next().definition().toJson()).append('\n');
                } while (lines.length() < CHUNK_CHARACTERS && filters.hasNext());
                return lines.toString().getBytes(UTF_8);
            }
        })));
    }

    private JsonObject get(String target) {
        return parse(http.get(target));
    }

    private JsonObject call(String method, String target, @Nullable String body) {
        return parse(http.call(method, target, body));
    }

    private static JsonObject parse(byte[] answer) {
        return new JsonText(new String(answer, UTF_8)).object();
    }

    private static String setPath(String name) {
        return "/sets/" + segment(name, "a set's name");
    }

    private static String filterPath(String set, String id) {
        return setPath(set) + "/filters/" + segment(id, "a filter's id");
    }

    private static String queuePath(String name) {
        return "/queues/" + segment(name, "a queue's name");
    }

    /** An empty one would make the path that of another route. */
    private static String segment(String text, String what) {
        if (text.isEmpty()) {
            throw new SluiceException(SluiceException.Code.BAD_REQUEST, false, what + " cannot be empty");
        }
        return encode(text);
    }
}
