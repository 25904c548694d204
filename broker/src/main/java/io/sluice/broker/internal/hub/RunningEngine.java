package io.sluice.broker.internal.hub;

import io.sluice.core.internal.match.MatchPipeline;
import java.util.Map;

/** What can be told of the engine while it works. For any thread. */
public final class RunningEngine {
    private final String name;
    private final int threads;
    private final MatchPipeline pipeline;

    RunningEngine(String name, int threads, MatchPipeline pipeline) {
        this.name = name;
        this.threads = threads;
        this.pipeline = pipeline;
    }

    public String name() {
        return name;
    }

    public int threads() {
        return threads;
    }

    public boolean isVectorized() {
        return pipeline.isVectorized();
    }

    public Map<String, Long> state() {
        return pipeline.engineState();
    }
}
