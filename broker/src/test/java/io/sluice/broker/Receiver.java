package io.sluice.broker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;

/** A webhook's endpoint on loopback, whose requests the test answers one by one. On the path /deaf it reads no body. */
final class Receiver implements AutoCloseable {
    /** Header names are in lower case. {@code closed} completes when the broker closes the connection. */
    record Request(
            String line, Map<String, String> headers, String body, Socket socket, CompletableFuture<Void> closed) {
        String id() {
            return headers.get("webhook-id");
        }

        Request answer(int status, String... more) throws IOException {
            String extra = more.length == 0 ? "" : String.join("\r\n", more) + "\r\n";
            return write("HTTP/1.1 " + status + " Hush\r\n" + extra + "Content-Length: 4\r\n\r\nhush");
        }

        Request write(String bytes) throws IOException {
            socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
            return this;
        }
    }

    final BlockingQueue<Request> requests = new LinkedBlockingQueue<>();

    private final ServerSocket listener;
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();

    Receiver() throws IOException {
        this(0);
    }

    Receiver(int port) throws IOException {
        listener = new ServerSocket(port, 200, InetAddress.getLoopbackAddress());
        new Thread(this::accept).start();
    }

    String host() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    String url(String path) {
        return "http://" + host() + path;
    }

    Request next() throws InterruptedException {
        return BrokerFixture.next(requests);
    }

    List<Request> take(int count) throws InterruptedException {
        List<Request> taken = new ArrayList<>();
        while (taken.size() < count) {
            taken.add(next());
        }
        return taken;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = listener.accept();
                sockets.add(socket);
                new Thread(() -> serve(socket)).start();
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private void serve(Socket socket) {
        CompletableFuture<Void> closed = new CompletableFuture<>();
        try {
            InputStream in = new BufferedInputStream(socket.getInputStream());
            for (boolean isDeaf = false; !isDeaf; ) {
                String line = readLine(in);
                Map<String, String> headers = new HashMap<>();
                for (String header = readLine(in); !header.isEmpty(); header = readLine(in)) {
                    String[] parts = header.split(":", 2);
                    headers.merge(parts[0].toLowerCase(Locale.ROOT), parts[1].strip(), (one, two) -> one + "," + two);
                }
                isDeaf = line.contains("/deaf");
                byte[] body = in.readNBytes(isDeaf ? 0 : Integer.parseInt(headers.get("content-length")));
                requests.add(new Request(line, headers, new String(body, UTF_8), socket, closed));
            }
        } catch (IOException e) {
            closed.complete(null);
        }
    }

    private static String readLine(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }
}
