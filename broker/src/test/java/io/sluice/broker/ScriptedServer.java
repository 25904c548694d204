package io.sluice.broker;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A server on loopback that plays one part of a cluster's node, for each connection on a thread of its own. */
final class ScriptedServer implements AutoCloseable {
    interface Script {
        void play(Socket connection) throws IOException;
    }

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final List<Socket> connections = new CopyOnWriteArrayList<>();

    ScriptedServer(Script script) throws IOException {
        new Thread(() -> accept(script)).start();
    }

    /** As a node that has found no leader. */
    static ScriptedServer closing() throws IOException {
        return new ScriptedServer(Socket::close);
    }

    /** As a paused process, whose kernel still accepts connections. */
    static ScriptedServer silent() throws IOException {
        return new ScriptedServer(connection -> {});
    }

    /** Answers HELLO with this frame, and then says nothing more. */
    static ScriptedServer answering(byte[] frame) throws IOException {
        return new ScriptedServer(connection -> {
            readHello(connection);
            connection.getOutputStream().write(frame);
        });
    }

    /** From its type on. */
    static byte[] readHello(Socket connection) throws IOException {
        DataInputStream in = new DataInputStream(connection.getInputStream());
        in.skipNBytes(RawClient.MAGIC.length);
        return in.readNBytes(in.readInt());
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    int connections() {
        return connections.size();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket connection : connections) {
            connection.close();
        }
    }

    private void accept(Script script) {
        try {
            while (true) {
                Socket connection = listener.accept();
                connections.add(connection);
                new Thread(() -> play(script, connection)).start();
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private static void play(Script script, Socket connection) {
        try {
            script.play(connection);
        } catch (IOException left) {
            // A client leaves the servers that lose its race.
        }
    }
}
