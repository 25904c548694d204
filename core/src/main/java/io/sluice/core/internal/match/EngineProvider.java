package io.sluice.core.internal.match;

import java.util.ArrayList;
import java.util.List;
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
