package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.runtime.Folders;
import io.sluice.broker.internal.store.rocks.RocksStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A node in a network namespace of its own, with its data on a small disk in memory. Only for {@link ClusterFaults}. */
final class NamespaceNode implements AutoCloseable {
    static final int COUNT = 3;

    final String host;
    final Path data;

    private final Path disk;
    private final Path log;
    private final Process namespace;
    private Process process;

    NamespaceNode(int number) throws Exception {
        host = "10.77.0." + number;
        disk = Files.createDirectory(Path.of("disk-" + number));
        data = disk.resolve("data");
        log = Path.of("node-" + number + ".log");
        // It holds the namespace, and ends when this process does.
        namespace = new ProcessBuilder("unshare", "--net", "sh", "-c", "echo; exec cat").start();
        assertThat(namespace.getInputStream().read()).isEqualTo('\n');
        run("mount -t tmpfs -o size=400m none " + disk + " && ip link add v" + number
                + " type veth peer name eth0 netns "
                + namespace.pid() + " && ip link set v" + number + " master hub up"
                + " && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -CA ca.pem -CAkey ca.key"
                + " -subj /CN=node -addext subjectAltName=IP:" + host + " -keyout " + host + ".key -out " + host
                + ".pem");
        inside("ip addr add " + host + "/24 dev eth0 && ip link set eth0 up && ip link set lo up");
    }

    /** Makes the bridge between the nodes and this process, and the nodes' authority. */
    static void prepare() throws Exception {
        run(
                "ip link add name hub type bridge && ip addr add 10.77.0.254/24 dev hub && ip link set hub up"
                        + " && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ca -keyout ca.key -out ca.pem");
    }

    String name() {
        return host + ":7474";
    }

    void start() throws IOException {
        List<String> command = new ArrayList<>(List.of(
                "nsenter",
                "--net=/proc/" + namespace.pid() + "/ns/net",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx384m",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        // The log is short, so that a node which was away must often catch up from a checkpoint.
        command.addAll(List.of(("serve --bind " + host + " --insecure --data " + data + " --node " + name()
                        + " --cluster 10.77.0.1:7474,10.77.0.2:7474,10.77.0.3:7474 --cluster-ca ca.pem --cluster-cert "
                        + host
                        + ".pem --cluster-key " + host + ".key --cluster-log 1m --min-free 8m --max-connections 1000"
                        + " --retain in/#=1d --retain rules/#=1d --rule-idle 1d --max-tries 1000")
                .split(" ", -1)));
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                .start();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    void signal(String name) throws Exception {
        run("kill -" + name + " " + process.pid());
    }

    void stop(String signal) throws Exception {
        signal(signal);
        assertThat(process.waitFor(1, TimeUnit.MINUTES)).as("%s ends", host).isTrue();
    }

    void wipe() throws IOException {
        Folders.delete(data);
    }

    /** Its packets to that node vanish. */
    void dropPacketsTo(NamespaceNode other) throws Exception {
        inside("ip neigh replace " + other.host + " lladdr 02:00:00:00:00:99 dev eth0");
    }

    /** It cannot call that node, but still answers its calls. */
    void dropCallsTo(NamespaceNode other) throws Exception {
        inside("ip rule add pref 7 to " + other.host + " ipproto tcp dport 7474 blackhole");
    }

    void fillDisk() throws Exception {
        run("cat /dev/zero >" + disk + "/filler; true");
    }

    void mend() throws Exception {
        inside("ip neigh flush dev eth0 nud permanent; while ip rule del pref 7; do :; done; rm -f " + disk
                + "/filler");
    }

    String lastLines() throws IOException {
        List<String> lines = Files.readAllLines(log);
        return host + ":\n" + String.join("\n", lines.subList(Math.max(0, lines.size() - 30), lines.size()));
    }

    /** Of every key and value in its store. It must have stopped. */
    String digest() throws Exception {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        try (RocksStore store = new RocksStore(data)) {
            store.open();
            for (char letter = 'A'; letter <= 'Z'; letter++) {
                store.scan(new byte[] {(byte) letter}, new byte[] {(byte) (letter + 1)}, (key, value) -> {
                    digest.update(key);
                    digest.update(value);
                    return true;
                });
            }
        }
        return HexFormat.of().formatHex(digest.digest());
    }

    @Override
    public void close() {
        Stream.of(process, namespace).filter(Objects::nonNull).forEach(Process::destroyForcibly);
    }

    private void inside(String line) throws Exception {
        run("nsenter --net=/proc/" + namespace.pid() + "/ns/net sh -c '" + line + "'");
    }

    private static void run(String line) throws Exception {
        Process shell =
                new ProcessBuilder("sh", "-c", line).redirectErrorStream(true).start();
        String said = new String(shell.getInputStream().readAllBytes(), UTF_8);
        assertThat(shell.waitFor()).as("%s: %s", line, said).isZero();
    }
}
