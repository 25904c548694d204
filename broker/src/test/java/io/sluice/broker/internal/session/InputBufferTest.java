package io.sluice.broker.internal.session;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class InputBufferTest {
    private static final int UNFINISHED_LIMIT = 4 << 20;

    private final InboundMemory inbound = new InboundMemory(
            new Limits(1024, 1024, 2L * UNFINISHED_LIMIT, Duration.ZERO, Duration.ZERO, 1, 1, 1, 1, 1, 1),
            () -> 2L * UNFINISHED_LIMIT);
    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(false);
    private final InputBuffer input = new InputBuffer(new Lines(), inbound);
    private final EmbeddedChannel channel = new EmbeddedChannel(input);
    private int wantedFrames;

    @BeforeEach
    void countBuffers() {
        channel.config().setAllocator(allocator);
    }

    @AfterEach
    void closingGivesAllBack() {
        channel.finishAndReleaseAll();
        assertThat(inbound.unfinishedBytes()).isZero();
        assertThat(bufferBytes()).isZero();
    }

    @Test
    void aFewBytesDoNotKeepAWholeReadAlive() {
        read("x".repeat(60_000) + "\nrest");

        assertThat(bufferBytes()).isEqualTo(4);
        assertThat(inbound.unfinishedBytes()).isEqualTo(4);
    }

    @Test
    void aFewBytesDoNotKeepALargeFramesBufferAlive() {
        read("x".repeat(60_000));
        read("\nrest");

        assertThat(bufferBytes()).isEqualTo(4);
    }

    @Test
    void framesStayUndecodedAndReadingPausesUntilTheConnectionWantsThem() {
        attachWanting(1);
        read("a\nb\nc\n");
        assertThat(channel.inboundMessages()).containsExactly("a");
        assertThat(channel.config().isAutoRead()).isFalse();
        assertThat(input.heldBytes()).isEqualTo(4);

        wantedFrames = 3;
        input.resume();
        assertThat(channel.inboundMessages()).containsExactly("a", "b", "c");
        assertThat(input.heldBytes()).isZero();
    }

    @Test
    void aHalfClosedChannelClosesOnlyAfterItsLastFrame() {
        attachWanting(0);
        read("a\n");
        channel.pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
        assertThat(channel.isOpen()).isTrue();

        wantedFrames = 1;
        input.resume();
        assertThat(channel.inboundMessages()).containsExactly("a");
        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    void aResetPassesOnABoundedNumberOfWaitingFrames() {
        attachWanting(0);
        read("a\n".repeat(2000));

        channel.close().syncUninterruptibly();

        assertThat(channel.inboundMessages()).hasSize(1024);
    }

    @Test
    void anUnfinishedFrameGoesAsSoonAsItsSocketCloses() {
        attachWanting(1);
        read("rest");
        List<Integer> heldAtClose = new ArrayList<>();
        channel.closeFuture().addListener(closed -> heldAtClose.add(input.heldBytes()));

        channel.close().syncUninterruptibly();

        assertThat(heldAtClose).containsExactly(0);
    }

    @Test
    void aBadFrameDropsAllLaterInput() {
        assertThatThrownBy(() -> read("a\nbad\nb\n")).hasMessage("a bad frame");
        read("c\n");

        assertThat(channel.inboundMessages()).containsExactly("a");
        assertThat(bufferBytes()).isZero();
    }

    @Test
    void inputThatNoConnectionOwnsYetCanBeEvicted() {
        read("x".repeat(UNFINISHED_LIMIT));

        assertThatThrownBy(() -> read("x")).hasMessageContaining("(total-buffer)");
        assertThat(inbound.unfinishedBytes()).isZero();
        assertThat(bufferBytes()).isZero();
    }

    @Test
    void aConnectionThatTakesChargeDoesNotHaveTheBytesCountedTwice() {
        read("rest");

        attachWanting(1);

        assertThat(inbound.unfinishedBytes()).isZero();
        assertThat(input.heldBytes()).isEqualTo(4);
    }

    private void attachWanting(int frames) {
        wantedFrames = frames;
        input.attach(
                channel,
                () -> channel.inboundMessages().size() < wantedFrames,
                () -> channel.close().syncUninterruptibly());
    }

    private void read(String bytes) {
        channel.writeInbound(allocator.heapBuffer(bytes.length()).writeBytes(bytes.getBytes(US_ASCII)));
    }

    private long bufferBytes() {
        return allocator.metric().usedHeapMemory() + allocator.metric().usedDirectMemory();
    }

    private static final class Lines implements InputBuffer.Framer {
        @Override
        public Object next(ByteBuf in) {
            int length = in.bytesBefore((byte) '\n');
            if (length < 0) {
                return null;
            }
            String line = in.readCharSequence(length, US_ASCII).toString();
            in.skipBytes(1);
            if (line.equals("bad")) {
                throw new IllegalArgumentException("a bad frame");
            }
            return line;
        }

        @Override
        public int decodedBytes() {
            return 0;
        }
    }
}
