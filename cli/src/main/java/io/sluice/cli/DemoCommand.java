package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.broker.Broker;
import io.sluice.cli.internal.io.Stdout;
import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.Subscription;
import io.sluice.core.Event;
import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.eval.EventScope;
import io.sluice.core.internal.explain.Explanation;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.value.Kinds;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.zip.GZIPInputStream;
import picocli.CommandLine.Command;

@Command(
        name = "demo",
        description = {
            "Shows who gets what, and why, on a week of real earthquakes.",
            "Starts a broker, subscribes over TCP, publishes the events, and exits."
        },
        footer = {"", "Example:", "  sluice demo"})
final class DemoCommand implements Callable<Integer> {
    private static final int EXAMPLES = 2;
    private static final Expr TITLE =
            Parser.parse("properties.title").children().get(0);

    private record Interest(String who, String filter) {}

    private static final List<Interest> INTERESTS = List.of(
            new Interest("newsroom", "properties.mag >= 6"),
            new Interest(
                    "los-angeles",
                    "DISTANCE_KM(geometry.coordinates[1], geometry.coordinates[0], 34.05, -118.24) < 100"),
            new Interest("alaska-felt", "properties.place LIKE '%Alaska' AND properties.felt > 0"),
            new Interest(
                    "not-earthquakes", "properties.type IN ('explosion', 'quarry blast') AND properties.mag >= 1.5"),
            new Interest(
                    "deep-since-feb-5",
                    "geometry.coordinates[2] > 300 AND properties.time >= EPOCH_MILLIS(DATE '2018-02-05')"));

    private final Stdout out = new Stdout();

    @Override
    public Integer call() throws IOException {
        List<String> quakes = quakes();
        Map<Interest, List<Message>> received = new LinkedHashMap<>();
        try (Broker broker = Broker.builder().port(0).maxConnections(10).start();
                SluiceClient subscriber = SluiceClient.connect(broker.address());
                SluiceClient publisher = SluiceClient.connect(broker.address())) {
            out.write("A broker is listening on " + broker.address() + ", and has " + INTERESTS.size()
                    + " subscriptions over TCP.\n");
            List<Subscription> subscriptions = new ArrayList<>();
            for (Interest interest : INTERESTS) {
                List<Message> messages = new ArrayList<>();
                received.put(interest, messages);
                subscriptions.add(subscriber.subscribe("quakes/#", interest.filter(), messages::add));
            }
            quakes.forEach(quake -> publisher.send(Message.of("quakes/usgs", quake)));
            publisher.flush();
            // Unsubscribing returns once the handler has had every earlier event.
            subscriptions.forEach(Subscription::unsubscribe);
        }
        out.write("Published " + quakes.size()
                + " earthquakes of 31 January to 7 February 2018 (U.S. Geological Survey, public domain).\n");
        received.forEach(this::report);
        out.write("\nNext: 'sluice serve', 'sluice sub FILTER' and 'sluice pub FILE' in three terminals.\n")
                .flush();
        return 0;
    }

    private void report(Interest interest, List<Message> messages) {
        out.write("\n" + interest.who() + " got " + messages.size() + " for: " + interest.filter() + "\n");
        for (Message message : messages.subList(0, Math.min(EXAMPLES, messages.size()))) {
            Event event = Event.json(message.text());
            out.write("  " + Kinds.text(new Evaluator(new EventScope(event)).value(TITLE)) + "\n");
            out.write("    because " + new Explanation(Parser.parse(interest.filter()), event).values() + "\n");
        }
    }

    private static List<String> quakes() throws IOException {
        try (InputStream lines =
                new GZIPInputStream(requireNonNull(DemoCommand.class.getResourceAsStream("earthquakes.jsonl.gz")))) {
            return new String(lines.readAllBytes(), UTF_8).lines().toList();
        }
    }
}
