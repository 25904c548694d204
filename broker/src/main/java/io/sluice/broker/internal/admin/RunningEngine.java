package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.routing.Binding;
import io.sluice.core.internal.match.MatchPipeline;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What can be told of the engine while it works. For any thread. */
public final class RunningEngine {
    private final String name;
    private final int threads;
    private final MatchPipeline pipeline;

    public RunningEngine(String name, int threads, MatchPipeline pipeline) {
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

    /** The binding in effect under that id, or null. */
    @Nullable
    Binding binding(int id) {
        return (Binding) pipeline.peek(id);
    }

    /** One more than the highest such id. */
    int idLimit() {
        return pipeline.idLimit();
    }
}
