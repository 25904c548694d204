package io.sluice.amqp.internal;

import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.buffer.ProtonBufferAllocator;
import org.apache.qpid.protonj2.buffer.impl.ProtonByteArrayBuffer;
import org.apache.qpid.protonj2.codec.CodecFactory;
import org.apache.qpid.protonj2.codec.Decoder;
import org.apache.qpid.protonj2.codec.DecoderState;
import org.apache.qpid.protonj2.codec.Encoder;
import org.apache.qpid.protonj2.codec.EncoderState;
import org.jspecify.annotations.Nullable;

/** One connection's encoder and decoder of sections. */
final class Codec {
    private static final int MAX_DEPTH = 64;
    private static final Decoder DECODER = CodecFactory.getDefaultDecoder();
    private static final Encoder ENCODER = CodecFactory.getDefaultEncoder();

    private final DecoderState decoding = DECODER.newDecoderState().setDepthLimit(MAX_DEPTH);
    private final EncoderState encoding = ENCODER.newEncoderState();

    /** Over the same bytes. */
    static ProtonBuffer wrap(byte[] bytes) {
        return new ProtonByteArrayBuffer(bytes).setWriteOffset(bytes.length);
    }

    static ProtonBuffer newBuffer(int capacity) {
        return ProtonBufferAllocator.defaultAllocator().allocateHeapBuffer(capacity);
    }

    static byte[] bytesOf(ProtonBuffer buffer) {
        byte[] bytes = new byte[buffer.getReadableBytes()];
        buffer.readBytes(bytes, 0, bytes.length);
        return bytes;
    }

    /** Throws any of several unchecked exceptions if the bytes are not AMQP. */
    @Nullable
    Object read(ProtonBuffer in) {
        return DECODER.readObject(in, decoding.reset());
    }

    void write(Object value, ProtonBuffer out) {
        ENCODER.writeObject(out, encoding.reset(), value);
    }

    /** A frame on channel 0, for what does not go through the engine. With nothing in it, it is a heart-beat. */
    byte[] frameOf(Object... content) {
        ProtonBuffer frame = newBuffer(64).writeBytes(new byte[] {0, 0, 0, 0, 2, 0, 0, 0});
        for (Object part : content) {
            write(part, frame);
        }
        return bytesOf(frame.setInt(0, frame.getReadableBytes()));
    }
}
