package io.sluice.matcher.internal;

import io.sluice.core.internal.match.Engine;
import io.sluice.core.internal.match.EngineProvider;
import io.sluice.matcher.internal.clustering.Forest;
import io.sluice.matcher.internal.clustering.Kernel;
import io.sluice.matcher.internal.counting.CountingIndex;

/** The providers that {@link java.util.ServiceLoader} finds. */
public final class Engines {
    private Engines() {}

    public static final class Clustering implements EngineProvider {
        @Override
        public String name() {
            return "clustering";
        }

        @Override
        public boolean isDefault() {
            return true;
        }

        @Override
        public CpuEngine create(Engine.Context context) {
            return new CpuEngine(context, new Forest(Kernel.best(), context.matching()));
        }
    }

    public static final class Counting implements EngineProvider {
        @Override
        public String name() {
            return "counting";
        }

        @Override
        public CpuEngine create(Engine.Context context) {
            return new CpuEngine(context, new CountingIndex());
        }
    }
}
