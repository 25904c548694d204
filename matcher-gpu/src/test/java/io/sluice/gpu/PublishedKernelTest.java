package io.sluice.gpu;

import io.sluice.core.internal.match.EngineProvider;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class PublishedKernelTest extends MasksKernelTest {
    @Override
    protected EngineProvider engine() {
        return super.engine().with(Map.of("kernel", List.of("published")));
    }

    @Override
    protected int usualSeeds() {
        return 3;
    }
}
