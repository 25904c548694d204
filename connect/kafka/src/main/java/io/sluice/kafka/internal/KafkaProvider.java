package io.sluice.kafka.internal;

import io.sluice.broker.internal.bridge.BridgeSpec;
import io.sluice.broker.internal.bridge.Endpoint;

/** Makes a {@link KafkaEndpoint}. */
public final class KafkaProvider implements Endpoint.Provider {
    @Override
    public String scheme() {
        return "kafka";
    }

    @Override
    public Endpoint endpoint(BridgeSpec spec, String id) {
        return new KafkaEndpoint(spec, id);
    }
}
