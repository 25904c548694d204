package io.sluice.mpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.stream.Farm;
import io.sluice.stream.FarmContract;
import io.sluice.stream.Pipeline;
import io.sluice.stream.RunningPipeline;
import io.sluice.stream.Stage;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(OpenMpiIsSetUp.class)
class RankFarmTest extends FarmContract {
    private static final Ranks RANKS =
            Ranks.onThisHost().withJavaOptions(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));

    @Override
    protected Farm<String, String> place(Factory farm) {
        return RANKS.place(farm::get, Serializer.strings(), Serializer.strings());
    }

    @AfterEach
    void noProcessIsLeft() {
        assertThat(ProcessHandle.current().descendants()).isEmpty();
    }

    @Test
    void aRankThatDiesFailsTheFlowWithWhatMpirunSaid() {
        Farm<String, String> farm = place(() -> Farm.roundRobin(2, worker -> (item, out) -> {
            if (worker == 1) {
                Runtime.getRuntime().halt(7);
            }
        }));
        RunningPipeline<String> flow = Pipeline.of(farm).start("test", result -> {});
        flow.put("a");
        flow.put("b");

        assertThatThrownBy(flow.completion()::join)
                .cause()
                .isInstanceOf(RankException.class)
                .hasMessageContaining("mpirun ended with status 7");
    }

    @Test
    void aFactoryThatCannotBeCopiedIsRefusedAtOnce() {
        Object captured = new Object();

        assertThatThrownBy(() -> place(() -> Farm.onDemand(1, worker -> Stage.map(item -> item + captured))))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("cannot be copied to the ranks", "java.lang.Object");
    }
}
