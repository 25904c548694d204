package io.sluice.broker.internal.server;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.sluice.broker.internal.session.InputBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Sits between the socket and TLS, whose handler would hold memory that no budget sees: a whole read for the sake of half
 * a record, and a buffer of the largest record's size for each record that the socket has not taken.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The promise carries the outcome.
final class TlsRecords extends ChannelOutboundHandlerAdapter implements InputBuffer.Framer {
    private static final int HEADER_BYTES = 5;
    private static final int LENGTH_AT = 3;

    // The content types, from change_cipher_spec to heartbeat.
    private static final int FIRST_TYPE = 20;
    private static final int LAST_TYPE = 24;

    /** All the records that are whole. Bytes that are no record are passed on too, for TLS to refuse. */
    @Override
    public @Nullable Object next(ByteBuf in) {
        int end = in.readerIndex();
        while (end + HEADER_BYTES <= in.writerIndex()) {
            boolean isRecord = in.getByte(end) >= FIRST_TYPE && in.getByte(end) <= LAST_TYPE;
            int next = isRecord ? end + HEADER_BYTES + in.getUnsignedShort(end + LENGTH_AT) : in.writerIndex();
            if (next > in.writerIndex()) {
                break;
            }
            end = next;
        }
        return end == in.readerIndex() ? null : in.readRetainedSlice(end - in.readerIndex());
    }

    @Override
    public int decodedBytes() {
        return 0;
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        ByteBuf record = (ByteBuf) message;
        if (record.isReadable() && record.capacity() > 2 * record.readableBytes()) {
            ByteBuf fitted = context.alloc().ioBuffer(record.readableBytes()).writeBytes(record);
            record.release();
            record = fitted;
        }
        context.write(record, promise);
    }
}
