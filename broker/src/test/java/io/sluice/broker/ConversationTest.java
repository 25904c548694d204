package io.sluice.broker;

import io.sluice.broker.Conversation.Action;
import io.sluice.broker.Conversation.Step;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Sends the broker the bytes that a released client sent, and expects the answers that the released broker gave. */
class ConversationTest extends BrokerFixture {
    private static final class Connection {
        final BrokerAnswers recordedInAll = new BrokerAnswers();
        final BrokerAnswers recordedSoFar = new BrokerAnswers();
        final BrokerAnswers received = new BrokerAnswers();
        RawClient socket;

        void receive() throws IOException {
            received.add(socket.next());
            received.checkIsStartOf(recordedInAll);
        }

        void catchUp() {
            try {
                while (!received.hasReached(recordedSoFar)) {
                    receive();
                }
            } catch (IOException e) {
                throw new AssertionError("expected " + recordedSoFar + "\nbut got " + received, e);
            }
        }

        /** Reads to the end, which shows any answer too many, and that the broker has seen the client leave. */
        void close() throws IOException {
            socket.shutdownOutput();
            try {
                while (true) {
                    receive();
                }
            } catch (EOFException end) {
                socket.close();
            }
        }
    }

    static List<Path> recordings() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("src/test/data/conversations"))) {
            return files.filter(file -> file.toString().endsWith(".txt"))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("recordings")
    void theBrokerAnswersAsTheReleaseDid(Path recording, @TempDir Path folder) throws IOException {
        Broker broker = start(Conversation.settings(recording.getFileName().toString(), folder.resolve("data")));
        List<Step> steps = Conversation.read(recording);
        Map<Integer, Connection> connections = new TreeMap<>();
        for (Step step : steps) {
            Connection connection = connections.computeIfAbsent(step.connection(), number -> new Connection());
            if (step.action() == Action.RECEIVES) {
                connection.recordedInAll.add(step.frame());
            }
        }
        for (int line = 1; line <= steps.size(); line++) {
            Step step = steps.get(line - 1);
            Connection connection = connections.get(step.connection());
            try {
                if (step.action() == Action.RECEIVES) {
                    connection.recordedSoFar.add(step.frame());
                } else {
                    // The client may have been waiting for any earlier answer, on any connection.
                    connections.values().forEach(Connection::catchUp);
                    perform(step, connection, broker);
                }
            } catch (AssertionError e) {
                throw new AssertionError("before " + recording + ":" + line + ": " + e.getMessage(), e);
            }
        }
    }

    private void perform(Step step, Connection connection, Broker broker) throws IOException {
        if (connection.socket == null) {
            connection.socket = closeLater(new RawClient(broker));
            connection.socket.write(RawClient.MAGIC);
        }
        if (step.action() == Action.SENDS) {
            connection.socket.write(step.bytes());
        } else {
            connection.close();
        }
    }
}
