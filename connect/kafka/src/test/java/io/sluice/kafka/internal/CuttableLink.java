package io.sluice.kafka.internal;

import io.sluice.kafkalocal.LocalKafka;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;

/** Passes TCP on to another port of this machine, and counts the bytes. */
final class CuttableLink implements AutoCloseable {
    final int port = LocalKafka.freePort();
    final LongAdder bytes = new LongAdder();

    private final ServerSocket listener = new ServerSocket(port, 50, InetAddress.getLoopbackAddress());
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private volatile boolean isCut;

    CuttableLink(int target) throws IOException {
        threads.execute(() -> {
            while (!listener.isClosed()) {
                accept(target);
            }
        });
    }

    void setCut(boolean cut) {
        isCut = cut;
        if (cut) {
            open.forEach(this::drop);
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        setCut(true);
        threads.shutdownNow();
    }

    private void accept(int target) {
        Socket near = null;
        try {
            near = listener.accept();
            Socket from = near;
            Socket far = new Socket(InetAddress.getLoopbackAddress(), target);
            open.addAll(List.of(from, far));
            threads.execute(() -> copy(from, far));
            threads.execute(() -> copy(far, from));
        } catch (IOException e) {
            Optional.ofNullable(near).ifPresent(this::drop);
        }
    }

    private void copy(Socket from, Socket to) {
        byte[] buffer = new byte[16 << 10];
        try {
            to.setTcpNoDelay(true);
            for (int count; (count = from.getInputStream().read(buffer)) > 0 && !isCut; ) {
                bytes.add(count);
                to.getOutputStream().write(buffer, 0, count);
            }
        } catch (IOException e) {
            // Both ends are dropped below.
        }
        drop(from);
        drop(to);
    }

    private void drop(Socket socket) {
        open.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
