package io.sluice.broker.internal.session;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.client.internal.Transport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that a channel has read and nobody has decoded yet. Frames leave it one at a time, and only while their
 * connection can take one, because decoded messages take many times the memory of their bytes. What it holds counts
 * against the limit on unfinished frames. It belongs to the channel's thread.
 */
public final class InputBuffer extends ChannelInboundHandlerAdapter {
    /** Finds where a protocol's frames end. */
    public interface Framer {
        /**
         * Reads the next frame, or a part of it. Reads nothing if it needs more bytes.
         *
         * @return what to give the next handler, or null for nothing
         */
        @Nullable
        Object next(ByteBuf in);

        /** The memory that decoding takes for what {@link #next} has just read. It counts until a message is taken. */
        int decodedBytes();

        /** Lets go of a frame that it has begun. It is given no more bytes. */
        default void discard() {}
    }

    /** A connection that is reset loses what it had sent beyond this many frames, as it loses what TCP still held. */
    public static final int FRAMES_AFTER_RESET = 1024;

    private static final int MIN_BYTES = 256;

    private final Framer framer;
    private final InboundMemory inbound;
    private final Runnable evict = this::evict;
    private @Nullable ChannelHandlerContext context;

    /** Null until a connection takes charge. It then reports the buffer's memory with its own. */
    private @Nullable BooleanSupplier wantsFrame;

    private Runnable onEnded = () -> {};

    private ByteBuf bytes = Unpooled.EMPTY_BUFFER;
    private int decodedBytes;
    private int reportedBytes;

    /** Whether there may be whole frames that the connection could not take. */
    private boolean isBackedUp;

    private boolean isPassing;
    private boolean isDiscarding;
    private boolean hasEnded;
    private volatile boolean isEvicted;

    public InputBuffer(Framer framer, InboundMemory inbound) {
        this.framer = framer;
        this.inbound = inbound;
    }

    /** The decoded size of the message that is being taken, as its framer has estimated it. */
    public int messageBytes() {
        return decodedBytes;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext added) {
        context = added;
        // Netty tells of the end in a later task. By then, thousands of sockets may each have ended inside a frame.
        added.channel().closeFuture().addListener(closed -> {
            if (!isBackedUp && !isPassing) {
                discard();
            }
        });
    }

    /** If a frame has caused the removal, the bytes after it go to the next handler. */
    @Override
    public void handlerRemoved(ChannelHandlerContext removed) {
        if (isPassing && bytes.isReadable()) {
            removed.fireChannelRead(bytes.readRetainedSlice(bytes.readableBytes()));
        }
        discard();
    }

    @Override
    public void channelRead(ChannelHandlerContext from, Object message) {
        ByteBuf read = (ByteBuf) message;
        failIfEvicted();
        if (isDiscarding) {
            read.release();
            return;
        }
        boolean isBorrowed = !bytes.isReadable();
        if (isBorrowed) {
            bytes = read;
        } else {
            append(read);
        }
        boolean hasPassed = pass(0);
        // A few bytes must not keep a whole read or a large frame's buffer alive.
        if (isBorrowed && bytes.isReadable()) {
            moveTo(bytes.readableBytes());
        }
        shrink();
        report(hasPassed);
    }

    /** The connection hears of the end only after it has taken what the client sent before. */
    @Override
    public void userEventTriggered(ChannelHandlerContext from, Object event) {
        if (event instanceof ChannelInputShutdownEvent && wantsFrame != null) {
            hasEnded = true;
            endIfDrained();
        } else {
            from.fireUserEventTriggered(event);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext from) {
        pass(FRAMES_AFTER_RESET);
        discard();
        from.fireChannelInactive();
    }

    void attach(Channel channel, BooleanSupplier connectionWantsFrame, Runnable onEndOfInput) {
        onEnded = onEndOfInput;
        inbound.setUnfinished(evict, 0, true);
        wantsFrame = connectionWantsFrame;
        channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
    }

    /** Passes on the frames that had to wait, as far as the connection wants them now. */
    void resume() {
        if (isBackedUp && !isPassing) {
            pass(0);
            shrink();
        }
        endIfDrained();
    }

    void onMessageTaken() {
        decodedBytes = 0;
    }

    int heldBytes() {
        return bytes.capacity() + decodedBytes;
    }

    /** Drops what it holds, and whatever comes later. */
    public void discard() {
        framer.discard();
        isDiscarding = true;
        isBackedUp = false;
        decodedBytes = 0;
        replaceWith(Unpooled.EMPTY_BUFFER);
        report(true);
    }

    /** Says whether any bytes were passed on. The first {@code forced} frames go whether they are wanted or not. */
    private boolean pass(int forced) {
        ChannelHandlerContext to = requireNonNull(context);
        // Retained, because taking a frame may discard the buffer while the framer still reads it.
        ByteBuf in = bytes.retain();
        int start = in.readerIndex();
        isPassing = true;
        isBackedUp = false;
        try {
            for (int frames = 0, before = -1;
                    !isDiscarding && in.isReadable() && in.readerIndex() != before;
                    frames++) {
                if (frames >= forced && wantsFrame != null && !wantsFrame.getAsBoolean()) {
                    isBackedUp = true;
                    to.channel().config().setAutoRead(false);
                    break;
                }
                before = in.readerIndex();
                Object frame = framer.next(in);
                decodedBytes += in.readerIndex() == before ? 0 : framer.decodedBytes();
                if (frame != null) {
                    to.fireChannelRead(frame);
                }
            }
            return in.readerIndex() != start;
        } catch (RuntimeException e) {
            discard();
            to.fireExceptionCaught(e);
            return true;
        } finally {
            isPassing = false;
            in.release();
        }
    }

    private void append(ByteBuf read) {
        if (read.readableBytes() > bytes.writableBytes()) {
            moveTo(bytes.readableBytes() + Math.max(read.readableBytes(), bytes.readableBytes() / 4));
        }
        bytes.writeBytes(read);
        read.release();
    }

    private void shrink() {
        if (!bytes.isReadable()) {
            replaceWith(Unpooled.EMPTY_BUFFER);
        } else if (bytes.capacity() > MIN_BYTES + 2L * bytes.readableBytes()) {
            moveTo(bytes.readableBytes());
        }
    }

    private void moveTo(int capacity) {
        replaceWith(requireNonNull(context).alloc().ioBuffer(capacity).writeBytes(bytes));
    }

    private void replaceWith(ByteBuf next) {
        bytes.release();
        bytes = next;
    }

    private void endIfDrained() {
        if (hasEnded && !isBackedUp && !isPassing) {
            hasEnded = false;
            onEnded.run();
        }
    }

    private void report(boolean hasProgressed) {
        if (wantsFrame == null && (reportedBytes > 0 || heldBytes() > 0)) {
            reportedBytes = heldBytes();
            inbound.setUnfinished(evict, reportedBytes, hasProgressed);
        }
    }

    private void evict() {
        isEvicted = true;
        Transport.execute(requireNonNull(context).channel().eventLoop(), this::failIfEvicted);
    }

    /** Also before each read, for the reason that {@link Connection} gives. */
    private void failIfEvicted() {
        if (isEvicted) {
            isEvicted = false;
            discard();
            requireNonNull(context).fireExceptionCaught(InboundMemory.eviction());
        }
    }
}
