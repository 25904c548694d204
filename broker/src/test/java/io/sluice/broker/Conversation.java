package io.sluice.broker;

import io.sluice.broker.RawClient.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;

/**
 * A recording of the native protocol, as a text file. A line is a connection's number, an action, and for a frame its
 * name and its bytes. The four bytes that open each connection, and heart-beats, are left out.
 */
final class Conversation {
    enum Action {
        SENDS,
        RECEIVES,
        CLOSES
    }

    enum FrameType {
        HELLO,
        WELCOME,
        PUBLISH,
        ACK,
        REFUSED,
        SUBSCRIBE,
        UNSUBSCRIBE,
        CONFIRMED,
        REJECTED,
        DELIVER,
        HEARTBEAT,
        CLOSE,
        STORED,
        SETTLE,
        MISSED,
        ENDED,
        DELETE;

        /** They are listed in the order of their numbers, from 1. */
        static FrameType of(Frame frame) {
            if (frame.type() < 1 || frame.type() > values().length) {
                throw new AssertionError("version 1 has no frame of type " + frame.type());
            }
            return values()[frame.type() - 1];
        }
    }

    /** What a client did. The frame is whole, with its length. */
    record Step(int connection, Action action, String hex) {
        static Step parse(String line) {
            String[] words = line.split(" +", -1);
            return new Step(Integer.parseInt(words[0]), Action.valueOf(words[1]), words.length > 2 ? words[3] : "");
        }

        byte[] bytes() {
            return HexFormat.of().parseHex(hex);
        }

        Frame frame() {
            ByteBuffer frame = ByteBuffer.wrap(bytes()).position(Integer.BYTES);
            return new Frame(frame.get(), frame);
        }

        @Override
        public String toString() {
            return action == Action.CLOSES
                    ? connection + " " + action
                    : "%d %-8s %-11s %s".formatted(connection, action, FrameType.of(frame()), hex);
        }
    }

    private Conversation() {}

    /** The broker that a conversation of that name is held with, both when it is recorded and when it is replayed. */
    static Broker.Builder settings(String name, Path data) {
        Broker.Builder settings = BrokerFixture.settings()
                .data(data)
                .maxTries(2)
                .maxBacklogBytes(1024)
                .retain("orders/#", StoredState.CENTURY)
                .retainBytes("logs/#", 1024)
                .keepLast("prices/#", "symbol");
        return name.startsWith("login") ? settings.users(StoredState.USERS) : settings;
    }

    static List<Step> read(Path file) throws IOException {
        return Files.readAllLines(file).stream().map(Step::parse).toList();
    }

    static void write(Path file, List<Step> steps) throws IOException {
        Files.write(file, steps.stream().map(Step::toString).toList());
    }
}
