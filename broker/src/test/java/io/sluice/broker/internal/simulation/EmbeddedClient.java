package io.sluice.broker.internal.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.channel.socket.DuplexChannel;
import java.io.InputStream;
import java.io.OutputStream;

/** A client's end of a connection to an {@link EmbeddedBroker}. Each action returns once the broker is idle again. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing here completes later.
public final class EmbeddedClient {
    private final Loop loop = new Loop();
    private final Runnable runUntilIdle;
    private final ByteBuf received = Unpooled.buffer();

    EmbeddedClient(Scheduler scheduler, ByteBufAllocator allocator, Runnable runUntilIdle) {
        this.runUntilIdle = runUntilIdle;
        loop.config().setAllocator(allocator);
        loop.freezeTime();
        scheduler.start(loop);
    }

    /** The broker gets these bytes in one read. Each character stands for one byte. */
    public EmbeddedClient write(String bytes) {
        if (!bytes.isEmpty()) {
            loop.writeInbound(loop.alloc().heapBuffer(bytes.length()).writeBytes(bytes.getBytes(ISO_8859_1)));
        }
        runUntilIdle.run();
        return this;
    }

    /** Takes all that the broker has sent, with a character for each byte. */
    public String read() {
        return received.readCharSequence(received.readableBytes(), ISO_8859_1).toString();
    }

    /** Whether the broker has closed its half of the connection. */
    public boolean hasEnded() {
        return loop.isOutputShutdown();
    }

    /** Makes the broker's socket full, or gives it room again. */
    public void setStalled(boolean isStalled) {
        loop.unsafe().outboundBuffer().setUserDefinedWritability(1, !isStalled);
        runUntilIdle.run();
    }

    public void close() {
        loop.close();
        runUntilIdle.run();
    }

    /** Fails where a socket would block. */
    public InputStream input() {
        return new InputStream() {
            @Override
            public int read() {
                if (!received.isReadable() && !hasEnded()) {
                    throw new AssertionError("the broker has sent nothing more");
                }
                return received.isReadable() ? received.readUnsignedByte() : -1;
            }

            @Override
            public int read(byte[] into, int from, int length) {
                int count = Math.min(length, received.readableBytes());
                if (count == 0 && length > 0) {
                    return read();
                }
                received.readBytes(into, from, count);
                return count;
            }
        };
    }

    public OutputStream output() {
        return new OutputStream() {
            @Override
            public void write(int one) {
                write(new byte[] {(byte) one}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int from, int length) {
                EmbeddedClient.this.write(new String(bytes, from, length, ISO_8859_1));
            }

            @Override
            public void close() {
                EmbeddedClient.this.close();
            }
        };
    }

    Channel channel() {
        return loop;
    }

    /** The broker's end, with its event loop. */
    private final class Loop extends EmbeddedChannel implements DuplexChannel, Scheduler.SimulatedThread {
        private boolean isOutputShutdown;

        @Override
        public boolean isRunnable() {
            return hasPendingTasks();
        }

        @Override
        public void step() {
            super.runPendingTasks();
            checkException();
        }

        /** Netty would run them inside a flush or a close, which no real event loop does. */
        @Override
        public void runPendingTasks() {}

        @Override
        protected void handleOutboundMessage(Object message) {
            ByteBuf bytes = (ByteBuf) message;
            received.writeBytes(bytes, bytes.readerIndex(), bytes.readableBytes());
            bytes.release();
        }

        @Override
        public boolean isOutputShutdown() {
            return isOutputShutdown || !isOpen();
        }

        @Override
        public ChannelFuture shutdownOutput() {
            return shutdownOutput(newPromise());
        }

        @Override
        public ChannelFuture shutdownOutput(ChannelPromise promise) {
            isOutputShutdown = true;
            return promise.setSuccess();
        }

        @Override
        public boolean isInputShutdown() {
            return !isOpen();
        }

        @Override
        public ChannelFuture shutdownInput() {
            throw new UnsupportedOperationException();
        }

        @Override
        public ChannelFuture shutdownInput(ChannelPromise promise) {
            throw new UnsupportedOperationException();
        }

        @Override
        public boolean isShutdown() {
            return !isOpen();
        }

        @Override
        public ChannelFuture shutdown() {
            return close();
        }

        @Override
        public ChannelFuture shutdown(ChannelPromise promise) {
            return close(promise);
        }
    }
}
