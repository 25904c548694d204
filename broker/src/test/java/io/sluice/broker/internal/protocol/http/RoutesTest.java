package io.sluice.broker.internal.protocol.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.OpenApi;
import java.util.Map;
import org.junit.jupiter.api.Test;

@SuppressWarnings("NullAway") // No handler runs.
class RoutesTest {
    private final Routes routes = Routes.of(
            new EventRoutes(null, null, null, null, null, null),
            new SetRoutes(null, null, null),
            new QueueRoutes(null, null, null, null),
            new RuleRoutes(null, null, null),
            new BridgeRoutes(null, null, null, null),
            new ClientRoutes(null, null, null),
            new BackupRoutes(null),
            new ClusterRoutes(null),
            new MonitoringRoutes(null, null, null));

    @Test
    void theDocumentHasEveryRouteWithItsParametersAndNoOther() {
        Map<String, Object> operations = OpenApi.operations();
        assertThat(routes.table().stream().map(RoutesTest::nameOf))
                .containsExactlyInAnyOrderElementsOf(operations.keySet());
        for (Route route : routes.table()) {
            if (route.parameters() != null) {
                assertThat(OpenApi.queryParametersOf(operations.get(nameOf(route))))
                        .as("%s", route)
                        .containsExactlyInAnyOrderElementsOf(route.parameters());
            }
        }
    }

    private static String nameOf(Route route) {
        return route.toString().replace("*}", "}");
    }
}
