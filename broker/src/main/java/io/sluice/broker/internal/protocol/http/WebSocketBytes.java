package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.netty.util.ReferenceCountUtil;
import io.sluice.broker.internal.protocol.OutboundFrame;
import io.sluice.broker.internal.session.Connection;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Makes a WebSocket (RFC 6455) a stream of bytes, for a protocol that has frames of its own. Each write is one message,
 * unless an {@link OutboundFrame.Start} joins several. Netty's codec would hold each whole frame in memory, in both
 * directions. This one passes data on as it comes.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
final class WebSocketBytes extends ChannelDuplexHandler {
    private static final int CONTINUATION = 0;
    private static final int TEXT = 1;
    private static final int BINARY = 2;
    private static final int CLOSE = 8;
    private static final int PING = 9;
    private static final int PONG = 10;

    // Bits of a header's first byte, and of its second.
    private static final int FINAL = 0x80;
    private static final int RESERVED = 0x70;
    private static final int OPCODE = 0x0F;
    private static final int MASKED = 0x80;
    private static final int LENGTH = 0x7F;

    // A length of 7 bits is at most the first of these. The others say that 2 or 8 bytes of length follow.
    private static final int MAX_SHORT_LENGTH = 125;
    private static final int LENGTH_IN_2_BYTES = 126;
    private static final int LENGTH_IN_8_BYTES = 127;

    private static final int MASK_BYTES = 4;
    private static final int MAX_HEADER_BYTES = 14;

    private final int maxPayloadBytes;
    private final ByteBuffer header = ByteBuffer.allocate(MAX_HEADER_BYTES);

    // The frame that is being read. Only a control frame's payload is gathered.
    private int opcode;
    private int mask;
    private long unreadBytes;
    private ByteBuf control = Unpooled.EMPTY_BUFFER;
    private boolean isInMessage;

    /** What is left of the frame that is being written. No other frame may start before it is 0. */
    private long unwrittenBytes;

    /** The answer to the latest ping, which is the only one that must be answered. */
    private @Nullable ByteBuf pong;

    private @Nullable Boolean isBinary;
    private boolean isReadingOver;
    private boolean hasClosed;

    WebSocketBytes(int maxPayloadBytes) {
        this.maxPayloadBytes = maxPayloadBytes;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        try {
            while (message instanceof ByteBuf in && in.isReadable() && !isReadingOver) {
                if (unreadBytes > 0) {
                    readPayload(context, in);
                } else if (header.put(in.readByte()).position() == headerBytes()) {
                    beginFrame(context);
                }
            }
        } finally {
            ReferenceCountUtil.release(message);
        }
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        if (message instanceof OutboundFrame.Start start) {
            unwrittenBytes = start.length();
            int type = typeFor(Unpooled.wrappedBuffer(start.body()));
            context.write(writeHeader(type, unwrittenBytes, context.alloc().ioBuffer(MAX_HEADER_BYTES)), promise);
            return;
        }
        ByteBuf bytes = (ByteBuf) message;
        if (unwrittenBytes >= bytes.readableBytes()) {
            unwrittenBytes -= bytes.readableBytes();
            context.write(bytes, promise);
            return;
        }
        if (unwrittenBytes > 0) {
            context.write(bytes.readRetainedSlice((int) unwrittenBytes), context.voidPromise());
            unwrittenBytes = 0;
        }
        context.write(frame(context, typeFor(bytes), bytes), promise);
    }

    @Override
    public void flush(ChannelHandlerContext context) {
        if (pong != null && unwrittenBytes == 0 && !hasClosed) {
            context.write(frame(context, PONG, pong), context.voidPromise());
            pong = null;
        }
        context.flush();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event.equals(Connection.ENDING)) {
            sendClose(context, WebSocketCloseStatus.NORMAL_CLOSURE);
        }
        context.fireUserEventTriggered(event);
    }

    /** The size of the header that is being read, as far as its bytes so far tell. */
    private int headerBytes() {
        if (header.position() < 2) {
            return MAX_HEADER_BYTES;
        }
        int length = header.get(1) & LENGTH;
        return 2
                + (length == LENGTH_IN_2_BYTES ? Short.BYTES : length == LENGTH_IN_8_BYTES ? Long.BYTES : 0)
                + ((header.get(1) & MASKED) == 0 ? 0 : MASK_BYTES);
    }

    private void beginFrame(ChannelHandlerContext context) {
        int first = header.flip().get();
        int second = header.get();
        long length = switch (second & LENGTH) {
            case LENGTH_IN_2_BYTES -> Short.toUnsignedInt(header.getShort());
            case LENGTH_IN_8_BYTES -> header.getLong();
            default -> second & LENGTH;
        };
        opcode = first & OPCODE;
        boolean isFinal = (first & FINAL) != 0;
        boolean isInPlace = switch (opcode) {
            case CONTINUATION -> isInMessage;
            case TEXT, BINARY -> !isInMessage;
            case CLOSE, PING, PONG -> isFinal && length <= MAX_SHORT_LENGTH;
            default -> false;
        };
        if (!isInPlace || (first & RESERVED) != 0 || (second & MASKED) == 0 || length < 0) {
            end(context, WebSocketCloseStatus.PROTOCOL_ERROR);
        } else if (length > maxPayloadBytes) {
            end(context, WebSocketCloseStatus.MESSAGE_TOO_BIG);
        } else {
            mask = header.getInt();
            header.clear();
            unreadBytes = length;
            if (opcode < CLOSE) {
                isInMessage = !isFinal;
            } else {
                control = Unpooled.buffer((int) length);
                answerIfWhole(context);
            }
        }
    }

    private void readPayload(ChannelHandlerContext context, ByteBuf in) {
        ByteBuf payload = in.readSlice((int) Math.min(unreadBytes, in.readableBytes()));
        unreadBytes -= payload.readableBytes();
        unmask(payload);
        if (opcode >= CLOSE) {
            control.writeBytes(payload);
            answerIfWhole(context);
            return;
        }
        if (isBinary == null) {
            // MQTT's CONNECT, or AMQP's header. Their clients take only binary messages.
            isBinary = payload.getByte(0) == 0x10 || payload.getByte(0) == 'A';
        }
        context.fireChannelRead(payload.retain());
    }

    /** Leaves the mask turned to where the next bytes of the frame need it. */
    private void unmask(ByteBuf payload) {
        int at = 0;
        for (; at + MASK_BYTES <= payload.writerIndex(); at += MASK_BYTES) {
            payload.setInt(at, payload.getInt(at) ^ mask);
        }
        for (; at < payload.writerIndex(); at++) {
            mask = Integer.rotateLeft(mask, Byte.SIZE);
            payload.setByte(at, payload.getByte(at) ^ mask);
        }
    }

    private void answerIfWhole(ChannelHandlerContext context) {
        if (unreadBytes == 0 && opcode == CLOSE) {
            end(context, WebSocketCloseStatus.NORMAL_CLOSURE);
        } else if (unreadBytes == 0 && opcode == PING) {
            pong = control;
            if (context.channel().isWritable()) {
                flush(context);
            }
        }
    }

    private void end(ChannelHandlerContext context, WebSocketCloseStatus status) {
        isReadingOver = true;
        sendClose(context, status);
        context.close();
    }

    private void sendClose(ChannelHandlerContext context, WebSocketCloseStatus status) {
        if (!hasClosed && unwrittenBytes == 0) {
            hasClosed = true;
            ByteBuf reason = Unpooled.buffer()
                    .writeShort(status.code())
                    .writeBytes(status.reasonText().getBytes(UTF_8));
            context.writeAndFlush(frame(context, CLOSE, reason));
        }
    }

    /** A browser's STOMP client may expect text, so that is what it gets wherever the frame is text. */
    private int typeFor(ByteBuf content) {
        return !Boolean.TRUE.equals(isBinary) && ByteBufUtil.isText(content, UTF_8) ? TEXT : BINARY;
    }

    /** Releases the payload. */
    private static ByteBuf frame(ChannelHandlerContext context, int opcode, ByteBuf payload) {
        ByteBuf frame = context.alloc().ioBuffer(MAX_HEADER_BYTES + payload.readableBytes());
        writeHeader(opcode, payload.readableBytes(), frame).writeBytes(payload);
        payload.release();
        return frame;
    }

    private static ByteBuf writeHeader(int opcode, long length, ByteBuf out) {
        out.writeByte(FINAL | opcode);
        if (length <= MAX_SHORT_LENGTH) {
            return out.writeByte((int) length);
        }
        return length <= 0xFFFF
                ? out.writeByte(LENGTH_IN_2_BYTES).writeShort((int) length)
                : out.writeByte(LENGTH_IN_8_BYTES).writeLong(length);
    }
}
