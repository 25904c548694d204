package io.sluice.cluster.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.Broker;
import io.sluice.broker.internal.runtime.Folders;
import io.sluice.client.BridgeDefinition;
import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.QueueInfo;
import io.sluice.client.SetFilter;
import io.sluice.client.SetInfo;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.client.SubscribeOptions;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ClusterTest extends ClusterFixture {
    private static final QueueDefinition ALL = QueueDefinition.empty().topic("t");

    @Test
    void aSingleBrokerGrowsIntoAClusterWhoseNodesComeAndGo() throws Exception {
        try (Broker single = single(1).start();
                SluiceClient client = SluiceClient.connect(single.address())) {
            client.admin().createQueue("q", ALL);
            client.publish("t", "before the cluster");
        }
        start(0, 1, 2);
        assertThat(call(0, "GET", "/cluster"))
                .contains("\"leader\":\"" + nodes.get(1) + "\",\"node\":\"" + nodes.get(0));

        awaitNoLag(1);
        // More than the log keeps, in events larger than an entry, while a node is away.
        brokers[2].close();
        assertThatThrownBy(() -> single(2).start()).hasMessageContaining("belongs to a node of a cluster");
        assertThatThrownBy(() -> settings(2).maxTries(9).start())
                .hasMessageContaining("--max-tries is '9' here, and '5' on");
        assertThatThrownBy(() -> single(3)
                        .cluster(nodes.get(2).replace("127.0.0.1", "localhost"), nodes.get(0))
                        .start())
                .hasMessageContaining("the cluster knows this node as " + nodes.get(2));
        assertThatThrownBy(() -> settings(3).data(dataOf(2)).start())
                .hasMessageContaining("is that of the node " + nodes.get(2));
        byte[] large = new byte[6 << 20];
        new Random(1).nextBytes(large);
        connect(0).publish(Message.of("t", large));
        await(() -> logBytes(1) < 3 << 20);
        assertThat(call(1, "DELETE", "/cluster/nodes/" + nodes.get(0)))
                .startsWith("409")
                .contains("no majority");
        start(2);
        handOverTo(2);
        assertThat(admin(2).queue("q").events()).isEqualTo(2);

        brokers[3] = settings(3).start();
        assertThat(call(2, "PUT", "/cluster/nodes/" + nodes.get(3)))
                .startsWith("200")
                .contains(nodes.get(3));
        assertThat(call(2, "DELETE", "/cluster/nodes/" + nodes.get(1)))
                .startsWith("200")
                .doesNotContain(nodes.get(1));
        brokers[1].stopped().join();

        // A lost disk, and then a leader that stops.
        brokers[0].close();
        Folders.delete(dataOf(0));
        start(0);
        brokers[2].close();
        awaitHealth(3, "ready");
        handOverTo(0);
        BlockingQueue<byte[]> bodies = new LinkedBlockingQueue<>();
        connect(3).subscribe(SubscribeOptions.queue("q"), event -> bodies.add(event.body()));
        assertThat(bodies.take()).asString(UTF_8).isEqualTo("before the cluster");
        assertThat(Arrays.equals(bodies.take(), large)).isTrue();
    }

    @Test
    void bridgesMoveWithTheLeaderAndRepeatNothing() throws Exception {
        start(0, 1, 2);
        brokers[3] = single(3).start();
        String outside = "sluice://" + brokers[3].address();
        admin(0).createQueue("q", QueueDefinition.empty().topic("in").exclusive());
        admin(3).createQueue("q", QueueDefinition.empty().topic("out").exclusive());
        admin(0).createBridge("in", BridgeDefinition.from(outside + "/in"));
        admin(0).createBridge("out", BridgeDefinition.to(outside).topic("out"));

        int count = 0;
        for (int leader : new int[] {0, 1, 2}) {
            try (SluiceClient inner = SluiceClient.connect(brokers[leader].address())) {
                SluiceClient outer = connect(3);
                for (int end = count + 2000; count < end; count++) {
                    inner.send(Message.of("out", "" + count));
                    outer.send(Message.of("in", "" + count));
                }
                inner.flush();
                outer.flush();
            }
            handOverTo((leader + 1) % 3);
        }

        for (int node : new int[] {0, 3}) {
            BlockingQueue<String> bodies = new LinkedBlockingQueue<>();
            connect(node).subscribe(SubscribeOptions.queue("q"), event -> bodies.add(event.text()));
            for (int n = 0; n < count; n++) {
                assertThat(bodies.take()).isEqualTo("" + n);
            }
        }
    }

    @Test
    void aNodeThatIsFarBehindRestoresTheMajorityAndALoneSurvivorStartsANewCluster() throws Exception {
        start(0, 1, 2);
        admin(0).createQueue("q", ALL);
        awaitNoLag(0);
        brokers[2].close();
        byte[] large = new byte[6 << 20];
        new Random(1).nextBytes(large);
        connect(0).publish(Message.of("t", large));
        await(() -> logBytes(0) < 3 << 20);
        brokers[1].close();
        await(() -> call(0, "GET", "/health?check=leading").startsWith("503"));

        start(2);
        awaitHealth(0, "leading");
        awaitHealth(2, "ready");

        // The survivor's store is from before its last event, as if it had not heard of the commit.
        brokers[2].close();
        Path before = Files.createDirectory(folder.resolve("before"));
        try (Stream<Path> files = Files.list(dataOf(2).resolve("db"))) {
            for (Path file : files.toList()) {
                Files.copy(file, before.resolve(file.getFileName()));
            }
        }
        start(2);
        try (SluiceClient client = SluiceClient.connect(brokers[2].address())) {
            client.publish("t", "only in the survivor's log");
        }
        brokers[2].close();
        brokers[0].close();
        for (Path lost : List.of(dataOf(0), dataOf(1), dataOf(2).resolve("db"))) {
            Folders.delete(lost);
        }
        Files.move(before, dataOf(2).resolve("db"));

        Files.delete(dataOf(2).resolve("cluster/NODE"));
        start(0, 1, 2);
        assertThat(admin(1).queue("q").events()).isEqualTo(2);
    }

    @Test
    void aHandoverLosesNoAcknowledgement() throws Exception {
        start(0, 1, 2);
        admin(0).createQueue("q", ALL);
        SluiceClient client = connect(0);
        BlockingQueue<String> acknowledged = new LinkedBlockingQueue<>();
        client.subscribe(SubscribeOptions.queue("q").manualAck(), event -> {
            event.ack();
            acknowledged.add(event.topic());
        });
        client.publish("t", "once");
        acknowledged.take();
        // Its answer follows the acknowledgement, and causes no commit.
        client.publish("unstored", "{}");

        handOverTo(1);

        assertThat(admin(1).queue("q").events()).isZero();
    }

    @Test
    void aFollowersFiltersAreTheLeadersAfterAnyChanges() throws Exception {
        start(0, 1, 2);
        Random random = new Random(1);
        Map<String, Map<String, Integer>> sets = new TreeMap<>();
        Map<String, Integer> queues = new TreeMap<>();
        for (int round = 0; round < 3; round++) {
            int next = (round + 1) % 3;
            awaitHealth(next, "ready");
            SluiceAdmin admin = admin(round);
            for (int step = 0; step < 60; step++) {
                change(admin, random, sets, queues);
            }

            handOverTo(next);

            SluiceClient client = connect(next);
            assertThat(client.admin().sets().map(SetInfo::name)).containsExactlyElementsOf(sets.keySet());
            for (int n = 0; n < 3; n++) {
                for (Map.Entry<String, Map<String, Integer>> set : sets.entrySet()) {
                    assertThat(client.admin()
                                    .match(set.getKey(), "t", "{\"n\":" + n + "}")
                                    .ids())
                            .containsExactlyInAnyOrderElementsOf(keysOf(set.getValue(), n));
                }
                client.publish("t", "{\"n\":" + n + "}");
                assertThat(client.admin()
                                .queues()
                                .filter(queue -> queue.events() > 0)
                                .map(QueueInfo::name))
                        .containsExactlyInAnyOrderElementsOf(keysOf(queues, n));
                keysOf(queues, n).forEach(client.admin()::purge);
            }
        }
    }

    @Test
    void aNodeWithoutAMajorityStopsServingAndSaysSo() throws Exception {
        start(0, 1, 2);
        admin(0).createQueue("q", ALL);
        SluiceClient client = connect(0);
        client.publish("t", "kept");
        CompletableFuture<Void> consumer = client.subscribe(
                        SubscribeOptions.queue("q").manualAck(), event -> {})
                .completion();

        brokers[1].close();
        brokers[2].close();

        assertThatThrownBy(() -> client.publish("t", "unanswered")).isInstanceOf(SluiceException.class);
        assertThatThrownBy(consumer::join).hasCauseInstanceOf(SluiceException.class);
        awaitHealth(0, "alive");
        assertThat(call(0, "GET", "/health")).startsWith("503").contains("\"ready\":false");
        assertThat(call(0, "GET", "/metrics"))
                .contains("sluice_cluster_leading 0")
                .doesNotContain("sluice_backlog");
        CompletableFuture<String> status = CompletableFuture.supplyAsync(() -> call(0, "GET", "/cluster"));
        assertThat(call(0, "POST", "/topics/t")).startsWith("503").contains("finds no leader");
        assertThat(status.join()).contains("\"leader\":null", "unreachable");

        // Damage to a log does not make its node a voter that has forgotten entries.
        try (Stream<Path> files = Files.walk(dataOf(2))) {
            Path segment = files.filter(file -> file.toString().contains("log_"))
                    .findFirst()
                    .orElseThrow();
            byte[] bytes = Files.readAllBytes(segment);
            bytes[12]++;
            Files.write(segment, bytes);
        }
        start(2, 1);
        handOverTo(2);
        assertThat(admin(2).queue("q").events()).isBetween(1L, 2L);
    }

    private static void change(
            SluiceAdmin admin, Random random, Map<String, Map<String, Integer>> sets, Map<String, Integer> queues) {
        String name = "s" + random.nextInt(3);
        String id = "f" + random.nextInt(6);
        int n = random.nextInt(3);
        Map<String, Integer> many = new HashMap<>();
        random.ints(random.nextInt(4) == 0 ? 1500 : 3, 0, 2000).forEach(i -> many.put("f" + i, random.nextInt(3)));
        Iterator<SetFilter> filters = many.entrySet().stream()
                .map(filter -> SetFilter.of(filter.getKey(), "n = " + filter.getValue()))
                .iterator();
        switch (random.nextInt(9)) {
            case 0 -> {
                admin.loadFilters(name, filters);
                sets.computeIfAbsent(name, unused -> new HashMap<>()).putAll(many);
            }
            case 1 -> {
                admin.replaceFilters(name, filters);
                sets.put(name, many);
            }
            case 2 -> Optional.ofNullable(sets.remove(name)).ifPresent(removed -> admin.deleteSet(name));
            case 3 ->
                Optional.ofNullable(sets.get(name))
                        .map(set -> set.remove(id))
                        .ifPresent(removed -> admin.deleteFilter(name, id));
            case 4 -> Optional.ofNullable(queues.remove(id)).ifPresent(removed -> admin.deleteQueue(id));
            case 5, 6 -> {
                if (queues.put(id, n) == null) {
                    admin.createQueue(id, ALL.where("n = " + n));
                } else {
                    admin.updateQueue(id, QueueDefinition.empty().where("n = " + n));
                }
            }
            default -> {
                admin.putFilter(name, SetFilter.of(id, "n = " + n));
                sets.computeIfAbsent(name, unused -> new HashMap<>()).put(id, n);
            }
        }
    }

    private static List<String> keysOf(Map<String, Integer> filters, int n) {
        return filters.keySet().stream().filter(key -> filters.get(key) == n).toList();
    }

    /** Until then the leader keeps its log for the nodes that have just copied its store. */
    private void awaitNoLag(int leader) throws Exception {
        await(() -> call(leader, "GET", "/cluster").split("\"lag\":0", -1).length == 4);
    }

    private long logBytes(int node) {
        return Stream.of(dataOf(node).resolve("cluster/log").toFile().listFiles())
                .flatMap(group -> Stream.of(new File(group, "current").listFiles()))
                .mapToLong(File::length)
                .sum();
    }
}
