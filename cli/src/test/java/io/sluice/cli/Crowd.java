package io.sluice.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.function.Predicate;

/** Many connections on one thread, which all send their bytes at the same time. */
final class Crowd implements AutoCloseable {
    private static final int PIECE_BYTES = 256 << 10;
    private static final int TAIL_BYTES = 4096;
    private static final long STANDSTILL_MILLIS = 500;
    private static final long TIMEOUT_SECONDS = 60;

    static final class Member {
        private final SocketChannel channel;
        private final ArrayDeque<ByteBuffer> unsent = new ArrayDeque<>();
        long receivedBytes;

        /** The last of what it has read, with a character for each byte. */
        String tail = "";

        boolean hasEnded;

        private Member(SocketChannel channel) {
            this.channel = channel;
        }
    }

    final List<Member> members = new ArrayList<>();

    private final Selector selector = Selector.open();
    private final ByteBuffer scratch = ByteBuffer.allocate(PIECE_BYTES);

    /** Members may share their arrays, which are not copied. */
    Crowd(int port, int count, IntFunction<List<byte[]>> bytesOfMember) throws IOException {
        for (int i = 0; i < count; i++) {
            SocketChannel channel = SocketChannel.open()
                    .setOption(StandardSocketOptions.SO_SNDBUF, 64 << 10)
                    .setOption(StandardSocketOptions.SO_RCVBUF, 64 << 10)
                    .setOption(StandardSocketOptions.SO_LINGER, 0);
            channel.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            Member member = new Member(channel);
            bytesOfMember.apply(i).forEach(bytes -> member.unsent.add(ByteBuffer.wrap(bytes)));
            channel.configureBlocking(false).register(selector, 0, member);
            members.add(member);
        }
    }

    /** Sends and reads until each member has got that far, or the broker has ended its connection. */
    Crowd runUntil(Predicate<Member> isDone) throws IOException {
        return run(() -> members.stream().allMatch(member -> member.hasEnded || isDone.test(member)));
    }

    private Crowd run(BooleanSupplier isDone) throws IOException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(TIMEOUT_SECONDS);
        while (!isDone.getAsBoolean()) {
            assertThat(System.nanoTime() - deadline)
                    .as("a connection is neither served nor refused")
                    .isNegative();
            step(SelectionKey.OP_READ);
        }
        return this;
    }

    /** Sends and reads until the broker has ended a connection, and then until nothing more comes. */
    Crowd runUntilOneEnds() throws IOException {
        return run(() -> members.stream().anyMatch(member -> member.hasEnded)).drain();
    }

    /** Sends without reading, until all has been sent or the broker takes no more. */
    Crowd sendOnly() throws IOException {
        boolean isMoving = true;
        while (isMoving && members.stream().anyMatch(member -> !member.unsent.isEmpty())) {
            isMoving = step(0);
        }
        return this;
    }

    /** Reads whatever comes until nothing does. */
    Crowd drain() throws IOException {
        boolean isMoving = true;
        while (isMoving) {
            isMoving = step(SelectionKey.OP_READ);
        }
        return this;
    }

    @Override
    public void close() throws IOException {
        selector.close();
        for (Member member : members) {
            member.channel.close();
        }
    }

    /** Says whether any socket was ready. */
    private boolean step(int reading) throws IOException {
        for (SelectionKey key : selector.keys()) {
            Member member = (Member) key.attachment();
            key.interestOps((member.hasEnded ? 0 : reading) | (member.unsent.isEmpty() ? 0 : SelectionKey.OP_WRITE));
        }
        return selector.select(this::transfer, STANDSTILL_MILLIS) > 0;
    }

    private void transfer(SelectionKey key) {
        Member member = (Member) key.attachment();
        try {
            if (key.isReadable()) {
                read(member);
            }
            if (key.isWritable()) {
                write(member);
            }
        } catch (IOException reset) {
            end(member);
        }
    }

    private void read(Member member) throws IOException {
        int count = member.channel.read(scratch.clear());
        if (count < 0) {
            end(member);
            return;
        }
        int kept = Math.min(count, TAIL_BYTES);
        String text = member.tail + new String(scratch.array(), count - kept, kept, ISO_8859_1);
        member.tail = text.substring(Math.max(0, text.length() - TAIL_BYTES));
        member.receivedBytes += count;
    }

    private static void write(Member member) throws IOException {
        for (boolean hasRoom = true; hasRoom && !member.unsent.isEmpty(); ) {
            ByteBuffer next = member.unsent.element();
            // In pieces, because the JDK copies all that it is given.
            ByteBuffer piece = next.slice(next.position(), Math.min(next.remaining(), PIECE_BYTES));
            next.position(next.position() + member.channel.write(piece));
            hasRoom = !next.hasRemaining();
            if (hasRoom) {
                member.unsent.remove();
            }
        }
    }

    private static void end(Member member) {
        member.hasEnded = true;
        member.unsent.clear();
    }
}
