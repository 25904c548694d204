package io.sluice.broker.internal.protocol;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.util.ReferenceCountUtil;
import org.jspecify.annotations.Nullable;

/** Joins the many small writes between two flushes into few buffers, which spares a promise and an entry for each. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
public final class Coalescer extends ChannelOutboundHandlerAdapter {
    private static final int JOINED_BYTES = 64 << 10;

    private @Nullable ByteBuf joined;

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        if (!(message instanceof ByteBuf bytes)) {
            pass(context);
            context.write(message, promise);
            return;
        }
        if (joined != null && joined.readableBytes() + bytes.readableBytes() > JOINED_BYTES) {
            pass(context);
        }
        if (joined == null && bytes.readableBytes() > JOINED_BYTES / 2) {
            context.write(bytes, promise);
            return;
        }
        joined = (joined == null ? context.alloc().ioBuffer(bytes.readableBytes()) : joined).writeBytes(bytes);
        bytes.release();
        promise.trySuccess();
    }

    @Override
    public void flush(ChannelHandlerContext context) {
        pass(context);
        context.flush();
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        ReferenceCountUtil.release(joined);
        joined = null;
    }

    private void pass(ChannelHandlerContext context) {
        ByteBuf bytes = joined;
        joined = null;
        if (bytes != null) {
            context.write(bytes, context.voidPromise());
        }
    }
}
