package io.sluice.cli.internal.query;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.client.Message;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Gathers the messages of a replay into batches for a query. One thread at a time may use it. */
public final class HistoryFeed {
    private static final int FULL_BYTES = 128 << 10;
    private static final int BYTES_PER_MATCH = 64;

    private record Stored(long offset, long timeMillis, List<String> matches) {}

    private record Replayed(EventBatch events, List<Stored> places) implements Query.Batch {
        @Override
        public long arrivalMicros(int event) {
            return TimeUnit.MILLISECONDS.toMicros(places.get(event).timeMillis);
        }

        @Override
        public List<String> matches(int event) {
            return places.get(event).matches;
        }

        @Override
        public String place(int event) {
            return "offset " + places.get(event).offset;
        }
    }

    private final Query query;
    private Replayed batch = new Replayed(new EventBatch(), new ArrayList<>());
    private long bytes;

    public HistoryFeed(Query query) {
        this.query = query;
    }

    /** The subscription must have asked for {@link io.sluice.client.SubscribeOptions#times times}. */
    public void add(Message message) {
        InboundMessage event = new InboundMessage(message.topic(), message.body(), message.isRow());
        message.headers().forEach((name, value) -> {
            if (!name.equals(Wire.TIMES_HEADER)) {
                event.header(name, value);
            }
        });
        event.addTo(batch.events);
        String[] times =
                requireNonNull(message.headers().get(Wire.TIMES_HEADER)).split(" ", 2);
        batch.events.setTime(batch.places.size(), Long.parseLong(times[0]));
        batch.places.add(new Stored(message.offset(), Long.parseLong(times[1]), message.matches()));
        bytes += event.size() + (long) BYTES_PER_MATCH * message.matches().size();
        if (bytes >= FULL_BYTES) {
            flush();
        }
    }

    public void flush() {
        query.put(batch);
        batch = new Replayed(new EventBatch(), new ArrayList<>());
        bytes = 0;
    }
}
