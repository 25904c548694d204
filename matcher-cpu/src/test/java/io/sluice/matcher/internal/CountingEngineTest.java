package io.sluice.matcher.internal;

import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.testing.EngineContract;

class CountingEngineTest extends EngineContract {
    @Override
    protected EngineProvider engine() {
        return EngineProvider.find("counting");
    }
}
