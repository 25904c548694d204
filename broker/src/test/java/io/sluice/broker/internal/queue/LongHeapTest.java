package io.sluice.broker.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.PriorityQueue;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LongHeapTest {
    @Test
    void givesWhatThePlatformsQueueDoes() {
        Random random = new Random(1);
        LongHeap heap = new LongHeap();
        PriorityQueue<Long> expected = new PriorityQueue<>();
        for (int step = 0; step < 20_000; step++) {
            if (expected.isEmpty() || random.nextInt(100) < (step / 2000 % 2 == 0 ? 70 : 25)) {
                long item = random.nextInt(500);
                heap.add(item);
                expected.add(item);
            } else {
                assertThat(heap.remove()).isEqualTo(expected.remove());
            }
            assertThat(heap.size()).isEqualTo(expected.size());
        }
    }
}
