package io.sluice.core.internal.match;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Makes one kind of engine. Modules offer theirs through {@link java.util.ServiceLoader}. */
public interface EngineProvider {
    /** What users call the engine. */
    String name();

    Engine create(Engine.Context context);

    /** Whether this engine is used when none is named. */
    default boolean isDefault() {
        return false;
    }

    /**
     * This engine with settings, each under its command-line option's name without the dashes. Throws {@link
     * IllegalArgumentException} for one that it does not have or cannot take.
     */
    default EngineProvider with(Map<String, List<String>> options) {
        if (!options.isEmpty()) {
            throw noSuchOption(options.keySet().iterator().next());
        }
        return this;
    }

    default IllegalArgumentException noSuchOption(String option) {
        return new IllegalArgumentException("the " + name() + " engine has no option --" + option);
    }

    /** How many threads match unless the user says. */
    default int defaultThreads() {
        return Runtime.getRuntime().availableProcessors();
    }

    /** The engine of that name or, for null, the default. Throws {@link IllegalArgumentException} if there is none. */
    static EngineProvider find(@Nullable String name) {
        List<String> names = new ArrayList<>();
        for (EngineProvider provider :
                ServiceLoader.load(EngineProvider.class, EngineProvider.class.getClassLoader())) {
            if (name == null ? provider.isDefault() : provider.name().equals(name)) {
                return provider;
            }
            names.add(provider.name());
        }
        throw new IllegalArgumentException(
                names.isEmpty()
                        ? "no engine is on the class path; add io.sluice:sluice-matcher-cpu"
                        : "there is no engine '" + name + "'; choose one of " + String.join(", ", names));
    }
}
