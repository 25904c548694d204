package io.sluice.kafkastreams.internal;

import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The records of a rule's repartition topic. Each value starts with its kind. */
public final class Routed {
    /** Then the place of its event, and an {@code Input}. The key is the rule's. */
    static final int INPUT = 0;

    /** Then the greatest time that one reader has seen. It goes to every partition, so that all have the same watermark. */
    static final int TIME = 1;

    /** Then the place of an event, and why it could not be read. */
    static final int REJECTION = 2;

    private Routed() {}

    /** Empty leaves it to the key's hash. */
    public static Optional<Set<Integer>> partitionsOf(String topic, byte[] key, byte[] value, int count) {
        return value[0] == TIME
                ? Optional.of(IntStream.range(0, count).boxed().collect(Collectors.toSet()))
                : Optional.empty();
    }
}
