package io.sluice.mpi.internal.engine;

import io.sluice.core.internal.match.Engine;
import io.sluice.core.internal.match.EngineProvider;
import java.util.List;
import java.util.Map;

/** What {@link java.util.ServiceLoader} finds. It needs no MPI until an engine is created. */
public final class MpiProvider implements EngineProvider {
    private final Settings settings;

    public MpiProvider() {
        this(Settings.of(Map.of()));
    }

    private MpiProvider(Settings settings) {
        this.settings = settings;
    }

    @Override
    public String name() {
        return "mpi";
    }

    @Override
    public EngineProvider with(Map<String, List<String>> options) {
        for (String option : options.keySet()) {
            if (!Settings.NAMES.contains(option)) {
                throw noSuchOption(option);
            }
        }
        return new MpiProvider(Settings.of(options));
    }

    @Override
    public int defaultThreads() {
        return settings.defaultThreads();
    }

    /** Returns once the ranks run. Throws {@link UncheckedIOException} if they cannot be started. */
    @Override
    public Engine create(Engine.Context context) {
        return new MpiEngine(settings, context);
    }
}
