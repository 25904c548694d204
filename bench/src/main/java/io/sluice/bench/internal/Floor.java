package io.sluice.bench.internal;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.sluice.core.internal.read.EventBatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;

/** Jackson's streaming parser reading every value of the events, on one thread. Speeds are stated as a share of this. */
public final class Floor {
    private static final JsonFactory JSON = new JsonFactory();

    /** Keeps the compiler from dropping the reads. */
    @SuppressWarnings("unused")
    private static volatile double sink;

    private Floor() {}

    /** Events a second. */
    static double rate(Data data, Duration duration) {
        return Rounds.rate(duration, step -> {
            EventBatch batch = data.batches.get(step % data.batches.size());
            sink = read(batch);
            return batch.size();
        });
    }

    /** Returns a sum over all the values. */
    public static double read(EventBatch batch) {
        double sum = 0;
        for (int event = 0; event < batch.size(); event++) {
            try (JsonParser parser = JSON.createParser(batch.data(), batch.bodyAt(event), batch.bodyLength(event))) {
                for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                    sum += switch (token) {
                        case VALUE_STRING -> parser.getTextLength();
                        case VALUE_NUMBER_INT -> (double) parser.getLongValue();
                        case VALUE_NUMBER_FLOAT -> parser.getDoubleValue();
                        default -> 0;
                    };
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return sum;
    }
}
