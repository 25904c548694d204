package io.sluice.peers;

import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

/** The job that {@link Flink} starts. Its arguments are the mode, the threads, the window's seconds, the input and the output. */
public final class FlinkJob {
    static final String DONE = "the job took ";

    private FlinkJob() {}

    public static void main(String[] arguments) throws InterruptedException, ExecutionException {
        // As its manual advises for speed: objects are reused, and each reader aggregates before the shuffle. State is
        // on the
        // heap, and there are no checkpoints.
        TableEnvironment tables = TableEnvironment.create(Configuration.fromMap(Map.of(
                "execution.runtime-mode", arguments[0],
                "parallelism.default", arguments[1],
                "pipeline.object-reuse", "true",
                "table.optimizer.agg-phase-strategy", "TWO_PHASE",
                "taskmanager.memory.managed.size", "1g",
                "table.local-time-zone", "UTC")));
        tables.executeSql("CREATE TABLE events (`at` BIGINT, symbol STRING, t AS TO_TIMESTAMP_LTZ(`at`, 3),"
                + " WATERMARK FOR t AS t - INTERVAL '0.001' SECOND)" + inFiles(arguments[3]));
        tables.executeSql(
                "CREATE TABLE counts (symbol STRING, `start` TIMESTAMP(3), n BIGINT)" + inFiles(arguments[4]));
        // This returns once the job is planned and the cluster has started, so neither is timed.
        TableResult job = tables.executeSql(
                "INSERT INTO counts SELECT symbol, window_start, COUNT(*) FROM TABLE(TUMBLE(TABLE events,"
                        + " DESCRIPTOR(t), INTERVAL '" + arguments[2]
                        + "' SECOND)) GROUP BY symbol, window_start, window_end");
        long start = System.nanoTime();
        job.await();
        System.out.println(DONE + (double) (System.nanoTime() - start) / 1e9);
    }

    private static String inFiles(String folder) {
        return " WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '" + folder.replace("'", "''") + "')";
    }
}
