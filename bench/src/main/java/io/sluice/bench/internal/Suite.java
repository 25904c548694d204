package io.sluice.bench.internal;

/** The groups of measurements. Every one that matches events first checks its matches against the evaluator. */
public enum Suite {
    /** Each workload beside the floor. */
    SPEED(SpeedSuite::run),
    /** The same through the command, on a file. */
    FILES(FileSuite::run),
    /** Sweeps over threads, filters, attributes and filters per subscriber. */
    SCALING(ScalingSuite::run),
    /** Matching while subscriptions change, and the memory that they give back. */
    CHURN(ChurnSuite::run),
    /** Shapes on which an index could fall back to trying every filter. */
    CLIFFS(CliffSuite::run),
    /** Polygons, words and lists of patterns, beside a tenth as many. */
    GROWTH(GrowthSuite::run),
    /** Random families of filters, for those whose cost grows with their number. */
    FAMILIES(FamilySuite::run),
    /** Filters that no index holds, in generated code and in the evaluator. */
    RESIDUALS(ResidualSuite::run),
    /** Threads, MPI ranks and both together. It needs Open MPI. */
    RANKS(RankSuite::run),
    /** Both GPU kernels beside the CPU's engine. It needs a GPU. */
    GPU(GpuSuite::run),
    /** Other matchers. */
    PEERS(PeerSuite::run),
    /** simdjson and Hyperscan. */
    YARDSTICKS(YardstickSuite::run),
    /** End to end over TCP, beside any other brokers. */
    BROKER(BrokerSuite::run),
    /** Publishing to disk, beside any other brokers, and restarting. */
    DURABLE(DurableSuite::run),
    /** A large filter set: loading, restarting, its heap, puts, and feeding a queue. It needs a JDK. */
    SETS(SetSuite::run),
    /** A keyed tumbling count over files, beside the floor and any other stream processors. */
    QUERY(QuerySuite::run),
    /** Live rules: one at full speed, many that seldom match, and one with many keys. It needs a JDK. */
    RULES(RuleSuite::run),
    /** The latency of 1,000 webhook queues, with and without a tenth of their endpoints failing. */
    POSTING(WebhookSuite::run),
    /** The waits of a quiet publisher, alone and beside costly clients. */
    FAIRNESS(FairnessSuite::run),
    /** MQTT at QoS 0, beside Mosquitto if that is installed. */
    MQTT(MqttSuite::run),
    /** How soon a fleet of MQTT devices is back after the broker is killed. */
    FLEET(FleetSuite::run),
    /** Acknowledged publishes to three nodes. */
    CLUSTER(DurableSuite::runReplicated),
    /** How long publishing pauses when a cluster's leader changes. */
    FAILOVER(FailoverSuite::run),
    /** Nodes with small heaps copy a large store. */
    JOIN(JoinSuite::run);

    private interface Body {
        void run(Setup setup, Report report) throws Exception;
    }

    @SuppressWarnings("ImmutableEnumChecker") // A reference to a static method.
    private final Body body;

    Suite(Body body) {
        this.body = body;
    }

    public void run(Setup setup, Report report) throws Exception {
        body.run(setup, report);
    }
}
