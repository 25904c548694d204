package io.sluice.mpi.internal.owner;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.mpi.internal.wire.JobFolder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The settings that Open MPI 5 and UCX need. The tests on real ranks reach only the Open MPI that is installed. */
class LaunchTest {
    private static final Launch ONE_HOST = new Launch(null, List.of(), List.of(), Duration.ofSeconds(10));
    private static final Launch CLUSTER = new Launch(Path.of("hosts"), List.of(), List.of(), Duration.ofSeconds(10));

    private static Map<String, String> environment(Launch launch, Map<String, String> inherited) {
        Map<String, String> environment = new HashMap<>(inherited);
        launch.addSettings(environment, new JobFolder(Path.of("job")));
        return environment;
    }

    @Test
    void onOneHostBothVersionsOversubscribeBindNothingAndKeepToTheJobsFolder() {
        assertThat(environment(ONE_HOST, Map.of()))
                .containsEntry("OMPI_MCA_rmaps_base_oversubscribe", "1")
                .containsEntry("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")
                .containsEntry("OMPI_MCA_hwloc_base_binding_policy", "none")
                .containsEntry("PRTE_MCA_hwloc_default_binding_policy", "none")
                .containsEntry("OMPI_MCA_orte_tmpdir_base", "job")
                .containsEntry("PRTE_MCA_prte_tmpdir_base", "job")
                .doesNotContainKey("PRTE_MCA_prte_if_include");
    }

    @Test
    void onAClusterBothVersionsDealRanksOutToTheHostsInTurn() {
        assertThat(environment(CLUSTER, Map.of()))
                .containsEntry("OMPI_MCA_rmaps_base_mapping_policy", "node")
                .containsEntry("PRTE_MCA_rmaps_default_mapping_policy", "node:oversubscribe")
                .containsEntry("PRTE_MCA_hwloc_default_binding_policy", "none")
                .doesNotContainKeys("OMPI_MCA_pml", "PRTE_MCA_prte_tmpdir_base");
    }

    @Test
    void ucxLeavesTheJvmItsSignalsOnEveryHost() {
        assertThat(environment(ONE_HOST, Map.of())).containsEntry("UCX_ERROR_SIGNALS", "");
        assertThat(environment(CLUSTER, Map.of())).containsEntry("UCX_ERROR_SIGNALS", "");
        assertThat(CLUSTER.options(2)).containsSequence("-x", "UCX_ERROR_SIGNALS");
    }

    @Test
    void theUsersVariablesWin() {
        Map<String, String> own = Map.of(
                "OMPI_MCA_pml", "ucx", "PRTE_MCA_hwloc_default_binding_policy", "numa", "UCX_ERROR_SIGNALS", "SIGILL");
        assertThat(environment(ONE_HOST, own)).containsAllEntriesOf(own);
    }
}
