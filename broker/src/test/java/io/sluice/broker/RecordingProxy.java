package io.sluice.broker;

import io.sluice.broker.Conversation.Action;
import io.sluice.broker.Conversation.FrameType;
import io.sluice.broker.Conversation.Step;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;

/** Stands between native clients and a broker. A frame is noted before it is passed on, so causes precede their effects. */
final class RecordingProxy implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
    private final List<Thread> relays = new CopyOnWriteArrayList<>();
    private final List<Step> steps = new ArrayList<>();
    private final AtomicBoolean losesAck = new AtomicBoolean();

    RecordingProxy(Broker broker) throws IOException {
        new Thread(() -> accept(RawText.port(broker))).start();
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    /** Cuts the connection in place of passing the next ACK on. */
    void loseNextAck() {
        losesAck.set(true);
    }

    /** Waits until every client has left. */
    List<Step> finish() throws InterruptedException {
        for (Thread relay : relays) {
            relay.join();
        }
        return steps;
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private void accept(int brokerPort) {
        try {
            for (int count = 1; ; count++) {
                int number = count;
                Socket client = listener.accept();
                Socket broker = new Socket(InetAddress.getLoopbackAddress(), brokerPort);
                broker.getOutputStream().write(client.getInputStream().readNBytes(RawClient.MAGIC.length));
                List<Thread> both = List.of(
                        new Thread(() -> relay(number, Action.SENDS, client, broker)),
                        new Thread(() -> relay(number, Action.RECEIVES, broker, client)));
                relays.addAll(both);
                both.forEach(Thread::start);
            }
        } catch (IOException closed) {
            // The recording is over.
        }
    }

    private void relay(int connection, Action action, Socket from, Socket to) {
        Step end = new Step(connection, Action.CLOSES, "");
        try (from;
                to) {
            try {
                DataInputStream in = new DataInputStream(from.getInputStream());
                while (true) {
                    int length = in.readInt();
                    ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + length)
                            .putInt(length)
                            .put(in.readNBytes(length));
                    Step step = new Step(connection, action, HexFormat.of().formatHex(frame.array()));
                    FrameType type = FrameType.of(step.frame());
                    if (type != FrameType.HEARTBEAT) {
                        note(step, end);
                    }
                    if (type == FrameType.ACK && losesAck.getAndSet(false)) {
                        return;
                    }
                    to.getOutputStream().write(frame.array());
                }
            } finally {
                note(end, end);
            }
        } catch (IOException closed) {
            // Either side has left, which ends both.
        }
    }

    private synchronized void note(Step step, Step end) {
        if (!steps.contains(end)) {
            steps.add(step);
        }
    }
}
