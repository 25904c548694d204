package io.sluice.matcher.internal;

import io.sluice.core.internal.match.Engine;
import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.testing.EngineContract;
import io.sluice.matcher.internal.clustering.Forest;
import io.sluice.matcher.internal.clustering.Kernel;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class ScalarClusteringEngineTest extends EngineContract {
    @Override
    protected EngineProvider engine() {
        return new EngineProvider() {
            @Override
            public String name() {
                return "scalar clustering";
            }

            @Override
            public Engine create(Engine.Context context) {
                return new CpuEngine(context, new Forest(Kernel.scalar(), context.matching()));
            }
        };
    }
}
