package io.sluice.matcher.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.internal.match.MatchPipeline;
import io.sluice.core.testing.EngineContract;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("vector")
class VectorClusteringEngineTest extends EngineContract {
    @Override
    protected EngineProvider engine() {
        return EngineProvider.find(null);
    }

    @Test
    void isTheDefaultAndRunsVectorCode() {
        try (MatchPipeline pipeline = new MatchPipeline(engine(), 1, MatchPipeline.Use.LIVE)) {
            assertThat(engine().name()).isEqualTo("clustering");
            assertThat(pipeline.isVectorized()).isTrue();
        }
    }
}
