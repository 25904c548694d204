package io.sluice.cli.internal.report;

import static io.sluice.cli.internal.report.Figures.count;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** The answer of {@code /cluster}, for people. */
public final class ClusterReport {
    private ClusterReport() {}

    public static List<String> table(Answer cluster) {
        List<Answer> nodes = cluster.get("nodes").items();
        int width = nodes.stream()
                .mapToInt(node -> node.get("node").text().length())
                .reduce("NODE".length(), Math::max);
        String row = "%-" + width + "s  %-8s  %-11s  %9s";
        List<String> lines = new ArrayList<>(
                List.of(leader(cluster), String.format(Locale.ROOT, row, "NODE", "ROLE", "STATE", "LAG")));
        for (Answer node : nodes) {
            lines.add(String.format(
                    Locale.ROOT,
                    row,
                    node.get("node").text(),
                    node.get("role").text(),
                    node.get("state").text(),
                    node.get("lag").isNumber() ? count(node.get("lag")) : "-"));
        }
        return lines;
    }

    /** One line, which names the nodes that are not ready. */
    static String summary(Answer cluster) {
        List<Answer> nodes = cluster.get("nodes").items();
        return Figures.counted(nodes.size(), "node") + "; " + leader(cluster)
                + nodes.stream()
                        .filter(node -> !node.get("state").text().equals("ready"))
                        .map(node -> "; " + node.get("node").text() + " is "
                                + node.get("state").text())
                        .collect(Collectors.joining());
    }

    private static String leader(Answer cluster) {
        String leader = cluster.get("leader").text();
        return (leader.isEmpty() ? "no leader" : leader + " leads") + " in term "
                + cluster.get("term").count();
    }
}
