package io.sluice.broker.internal.protocol;

import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;

/** A wire protocol that the broker can speak. Providers are found with {@link ServiceLoader}. */
public interface ProtocolProvider {
    /** As {@code --protocols} and the metrics name it. */
    String name();

    /** Is called once the store has been loaded, and before any client connects. */
    Protocol start(BrokerContext broker);

    /** What a node of a cluster speaks itself while it does not lead, if anything. Nothing has been loaded then. */
    default Optional<Protocol> startStandby(BrokerContext broker) {
        return Optional.empty();
    }

    /** All that are on the class path. */
    static List<ProtocolProvider> all() {
        return ServiceLoader.load(ProtocolProvider.class, ProtocolProvider.class.getClassLoader()).stream()
                .map(ServiceLoader.Provider::get)
                .toList();
    }
}
