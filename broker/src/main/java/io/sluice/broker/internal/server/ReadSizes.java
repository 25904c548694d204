package io.sluice.broker.internal.server;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.client.internal.Transport;
import java.util.function.IntSupplier;

/** Netty's adaptive read sizes, or a single small read while {@link InboundMemory#maxReadBytes} asks for that. */
@SuppressWarnings("deprecation") // Netty has no other type for a handle.
final class ReadSizes extends AdaptiveRecvByteBufAllocator {
    private final IntSupplier maxReadBytes;

    ReadSizes(IntSupplier maxReadBytes) {
        super(512, 4096, Transport.MAX_READ_BYTES);
        this.maxReadBytes = maxReadBytes;
    }

    private boolean hasRoom() {
        return maxReadBytes.getAsInt() == InboundMemory.ANY_READ_BYTES;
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
            int most = maxReadBytes.getAsInt();
            return most == InboundMemory.ANY_READ_BYTES ? super.allocate(allocator) : allocator.ioBuffer(most);
        }

        @Override
        public boolean continueReading() {
            return hasRoom() && super.continueReading();
        }

        @Override
        public boolean continueReading(UncheckedBooleanSupplier maybeMoreData) {
            return hasRoom() && ((ExtendedHandle) delegate()).continueReading(maybeMoreData);
        }
    }
}
