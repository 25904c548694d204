package io.sluice.bench.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RoundsTest {
    @Test
    void contendersTakeTurnsAndTheWarmUpDoesNotCount() {
        AtomicInteger turn = new AtomicInteger();
        Rounds rounds = new Rounds(2, turn::incrementAndGet, turn::incrementAndGet);
        assertThat(rounds.median(0)).isEqualTo((7 + 9) / 2.0);
        assertThat(rounds.median(1)).isEqualTo((8 + 10) / 2.0);
    }

    @Test
    void ratiosAreTakenWithinEachRound() {
        Rounds rounds = Rounds.of(List.of(List.of(2, 30, 400), List.of(1, 60, 100)), Integer::doubleValue);
        assertThat(rounds.ratio(0, 1)).isEqualTo(2);
    }
}
