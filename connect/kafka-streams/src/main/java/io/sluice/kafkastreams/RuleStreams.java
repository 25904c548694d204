package io.sluice.kafkastreams;

import io.sluice.kafkastreams.internal.Routed;
import io.sluice.kafkastreams.internal.RuleReader;
import io.sluice.kafkastreams.internal.RuleWorker;
import io.sluice.rules.Rule;
import io.sluice.rules.internal.syntax.Statement;
import io.sluice.rules.internal.syntax.StatementParser;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Repartitioned;

/**
 * What a {@link Rule} makes of a stream. Events are repartitioned by the rule's GROUP BY, and its state is in Streams' stores. So
 * under {@code exactly_once_v2} no row is lost or repeated.
 *
 * @param rows each with what INTO gave as its key, or null
 * @param rejections for each event that was late or beyond a limit: its {@code TOPIC/PARTITION/OFFSET}, and the cause
 */
public record RuleStreams(KStream<String, String> rows, KStream<String, String> rejections) {
    /**
     * For a rule with USING SET, the events must have come through {@link FilterTopic#match}.
     *
     * @param name of its stores and its topics. Its state fits only this statement, so another needs another name.
     * @throws IllegalArgumentException if the rule gives a row only at the end of its input
     */
    @SuppressWarnings("removal") // It is the only abstract method of StreamPartitioner.
    public static RuleStreams run(String name, Rule rule, KStream<byte[], byte[]> events) {
        Statement statement = StatementParser.parse(rule.toString());
        statement.checkEndless();
        KStream<String, RuleWorker.Result> output = events.process(
                        RuleReader.supplier(statement, name + "-time"), Named.as(name + "-read"))
                .repartition(Repartitioned.with(Serdes.ByteArray(), Serdes.ByteArray())
                        .withName(name)
                        .withStreamPartitioner(Routed::partitionsOf))
                .process(RuleWorker.supplier(statement, name + "-state"), Named.as(name + "-run"));
        return new RuleStreams(
                output.filter((key, result) -> result.isRow()).mapValues(RuleWorker.Result::text),
                output.filterNot((key, result) -> result.isRow()).mapValues(RuleWorker.Result::text));
    }
}
