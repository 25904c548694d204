package io.sluice.broker.internal.server;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;
import io.sluice.client.internal.Transport;
import java.util.function.BooleanSupplier;

/** Makes reads small and single while inbound memory is full, or thousands of connections could each overshoot it by a large one. */
@SuppressWarnings("deprecation") // Netty has no other type for a handle.
final class ReadSizes extends AdaptiveRecvByteBufAllocator {
    private static final int SMALL_READ_BYTES = 4096;

    private final BooleanSupplier isFull;

    ReadSizes(BooleanSupplier isFull) {
        super(512, SMALL_READ_BYTES, Transport.MAX_READ_BYTES);
        this.isFull = isFull;
    }

    @Override
    public Handle newHandle() {
        return new SmallWhenFull((ExtendedHandle) super.newHandle());
    }

    private final class SmallWhenFull extends DelegatingHandle implements ExtendedHandle {
        SmallWhenFull(ExtendedHandle usual) {
            super(usual);
        }

        @Override
        public ByteBuf allocate(ByteBufAllocator allocator) {
            return isFull.getAsBoolean() ? allocator.ioBuffer(SMALL_READ_BYTES) : super.allocate(allocator);
        }

        @Override
        public boolean continueReading() {
            return !isFull.getAsBoolean() && super.continueReading();
        }

        @Override
        public boolean continueReading(UncheckedBooleanSupplier maybeMoreData) {
            return !isFull.getAsBoolean() && ((ExtendedHandle) delegate()).continueReading(maybeMoreData);
        }
    }
}
