package io.sluice.broker.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.Broker;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.logging.Logger;
import java.util.stream.Stream;

/** For Jazzer, through bin/fuzz: whatever a connection sends, a real broker neither fails on it nor stops. */
public final class WireTarget {
    private static final byte[] MAGIC = {(byte) 0xF5, 'S', 'L', 'C'};
    private static final byte[] HELLO = {0, 0, 0, 4, 1, 1, 1, 0};

    private static Broker broker;

    /** Not every protocol can tell its client of a failure, but each logs it. */
    private static final Queue<String> FAILURES = new ConcurrentLinkedQueue<>();

    private static final Logger LOG = Logger.getLogger("io.sluice.broker");

    private WireTarget() {}

    public static void fuzzerInitialize(String[] dataFolder) throws IOException {
        LOG.setFilter(entry -> {
            Object[] parts = entry.getParameters() == null ? new Object[0] : entry.getParameters();
            Stream.of(parts)
                    .map(String::valueOf)
                    .filter(part -> part.startsWith("the broker failed"))
                    .forEach(FAILURES::add);
            return false;
        });
        broker = Broker.builder()
                .port(0)
                .threads(1)
                .data(Path.of(dataFolder[0]))
                .retainBytes("r/#", 1 << 16)
                .keepLast("k", "a")
                .maxSubscriptions(1000)
                .maxBacklogBytes(1 << 16)
                .start();
    }

    public static void fuzzerTearDown() {
        broker.close();
        LOG.setFilter(null);
    }

    /** Each frame has a length of one byte here, which mutations get right more often. A last frame that is cut short goes as it is.
     * So does all of an input that starts like another protocol. */
    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        send(input.length > 0 && "\20ACGP".indexOf(input[0]) >= 0 ? input : framed(input));
    }

    private static byte[] framed(byte[] input) {
        ByteArrayOutputStream stream = new ByteArrayOutputStream();
        stream.writeBytes(MAGIC);
        stream.writeBytes(input.length > 1 && input[1] == 1 ? new byte[0] : HELLO);
        int at = 0;
        for (; at < input.length && at + (input[at] & 0xFF) < input.length; at += 1 + (input[at] & 0xFF)) {
            stream.writeBytes(new byte[3]);
            stream.write(input, at, 1 + (input[at] & 0xFF));
        }
        stream.write(input, at, input.length - at);
        return stream.toByteArray();
    }

    private static void send(byte[] bytes) throws IOException {
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(),
                Integer.parseInt(broker.address().replaceFirst(".*:", "")))) {
            socket.setSoTimeout(20_000);
            socket.setSoLinger(true, 0);
            socket.getOutputStream().write(bytes);
            socket.shutdownOutput();
            // An event stream goes on for a client that still reads, so its first line counts as its end.
            BufferedReader answer = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
            for (String line = ""; line != null && !line.equals(": subscribed"); ) {
                line = answer.readLine();
            }
        } catch (
                SocketException
                        e) { // The broker closes at once on bytes of no protocol, which resets what it has not read.

        }
        assertThat(broker.stopped()).isNotDone();
        assertThat(FAILURES).isEmpty();
    }
}
