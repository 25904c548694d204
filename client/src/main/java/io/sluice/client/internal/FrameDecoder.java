package io.sluice.client.internal;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.sluice.client.SluiceException;
import java.util.List;

/** Cuts a byte stream into frames, each passed on as a {@link FrameReader}. A length is checked before its bytes are awaited. */
public final class FrameDecoder extends ByteToMessageDecoder {
    private int maxFrameBytes = Wire.MAX_HANDSHAKE_BYTES;
    private boolean discarding;

    /** Raises the limit once the handshake is done. */
    public void setMaxFrameBytes(int maxFrameBytes) {
        this.maxFrameBytes = maxFrameBytes;
    }

    /** Drops whatever arrives from now on. */
    public void discard() {
        discarding = true;
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (discarding) {
            in.skipBytes(in.readableBytes());
            return;
        }
        if (in.readableBytes() < Wire.LENGTH_BYTES) {
            return;
        }
        long length = in.getUnsignedInt(in.readerIndex());
        if (length == 0 || length > maxFrameBytes) {
            discarding = true;
            throw length == 0
                    ? new MalformedFrameException("a frame of 0 bytes has no type")
                    : new MalformedFrameException(
                            SluiceException.Code.TOO_LARGE,
                            "a frame of " + length + " bytes is above the limit of " + maxFrameBytes);
        }
        if (in.readableBytes() - Wire.LENGTH_BYTES >= length) {
            byte[] frame = new byte[(int) length];
            in.skipBytes(Wire.LENGTH_BYTES).readBytes(frame);
            out.add(new FrameReader(frame));
        }
    }
}
