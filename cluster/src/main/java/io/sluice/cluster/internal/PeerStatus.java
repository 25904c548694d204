package io.sluice.cluster.internal;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.replication.ClusterStatus;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a node says of itself to its peers.
 *
 * @param cluster null while it is in none
 * @param hasData whether it holds a single broker's data, with which it would found one
 * @param members the voters as it knows them, as of {@code membersIndex} in the log
 * @param applied the last entry that it has applied, or -1 while it does not take entries
 */
record PeerStatus(
        String node,
        @Nullable UUID cluster,
        boolean hasData,
        List<String> seeds,
        Map<String, String> storage,
        ClusterStatus.State state,
        boolean isLeader,
        List<String> members,
        long membersIndex,
        long applied) {
    /** A later release may add fields at the end. */
    static PeerStatus read(byte[] bytes) {
        RecordReader in = new RecordReader(bytes);
        return new PeerStatus(
                in.text(),
                in.flag() ? UUID.fromString(in.text()) : null,
                in.flag(),
                readList(in),
                readList(in).stream().collect(Collectors.toMap(name -> name, name -> in.text())),
                ClusterStatus.State.valueOf(in.text()),
                in.flag(),
                readList(in),
                in.signed(),
                in.signed());
    }

    static List<String> readList(RecordReader in) {
        return IntStream.range(0, in.intNumber()).mapToObj(i -> in.text()).toList();
    }

    static RecordWriter writeList(RecordWriter out, Collection<String> texts) {
        out.number(texts.size());
        texts.forEach(out::text);
        return out;
    }

    byte[] toBytes() {
        RecordWriter out = new RecordWriter().text(node).flag(cluster != null);
        if (cluster != null) {
            out.text(cluster.toString());
        }
        writeList(out.flag(hasData), seeds);
        writeList(out, storage.keySet());
        storage.keySet().forEach(name -> out.text(requireNonNull(storage.get(name))));
        return writeList(out.text(state.name()).flag(isLeader), members)
                .signed(membersIndex)
                .signed(applied)
                .toArray();
    }

    /** Null if the settings that both releases know are the same. */
    @Nullable
    String differenceFrom(Map<String, String> own) {
        for (Map.Entry<String, String> setting : new TreeMap<>(own).entrySet()) {
            String theirs = storage.getOrDefault(setting.getKey(), setting.getValue());
            if (!theirs.equals(setting.getValue())) {
                return "--" + setting.getKey() + " is " + shown(setting.getValue()) + " here, and " + shown(theirs)
                        + " on " + node;
            }
        }
        return null;
    }

    private static String shown(String value) {
        return value.isEmpty() ? "not set" : "'" + value + "'";
    }
}
