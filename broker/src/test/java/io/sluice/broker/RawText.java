package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Base64;

/** A client for the protocols that are text. */
final class RawText implements AutoCloseable {
    private final Socket socket;
    private final InputStream in;

    RawText(Socket socket) throws IOException {
        this.socket = socket;
        socket.setSoTimeout(15_000);
        socket.setTcpNoDelay(true);
        this.in = new BufferedInputStream(socket.getInputStream());
    }

    static int port(Broker broker) {
        return Integer.parseInt(broker.address().replaceFirst(".*:", ""));
    }

    static RawText to(Broker broker) throws IOException {
        return new RawText(new Socket(InetAddress.getLoopbackAddress(), port(broker)));
    }

    /** A whole HTTP response. The login is USER:PASSWORD, or empty. */
    static String get(Broker broker, String target, String login) throws IOException {
        try (RawText client = to(broker)) {
            return client.write("GET " + target + " HTTP/1.0\r\nHost: localhost\r\nAuthorization: Basic "
                            + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)) + "\r\n\r\n")
                    .rest()
                    .strip();
        }
    }

    RawText write(String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(UTF_8));
        return this;
    }

    /** A STOMP frame without a body, from its command and headers. */
    RawText frame(String... lines) throws IOException {
        return write(String.join("\n", lines) + "\n\n\0");
    }

    /** The next STOMP frame, or nothing at the end. */
    String next() throws IOException {
        return until("\0").replace("\0", "").stripLeading();
    }

    /** Reads through that text, or to the end. */
    String until(String end) throws IOException {
        ByteArrayOutputStream read = new ByteArrayOutputStream();
        for (int b; !read.toString(UTF_8).endsWith(end) && (b = in.read()) >= 0; ) {
            read.write(b);
        }
        return read.toString(UTF_8);
    }

    RawText finishWriting() throws IOException {
        socket.shutdownOutput();
        return this;
    }

    String rest() throws IOException {
        return new String(in.readAllBytes(), UTF_8);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
