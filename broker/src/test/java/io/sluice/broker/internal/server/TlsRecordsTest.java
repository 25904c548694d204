package io.sluice.broker.internal.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class TlsRecordsTest {
    private final TlsRecords records = new TlsRecords();

    @Test
    void onlyWholeRecordsArePassedOn() {
        // Records of 7 and 8 bytes.
        byte[] input = HexFormat.of().parseHex("1603030002aaaa" + "1703030003bbbbbb");
        for (int length = 1; length <= input.length; length++) {
            ByteBuf passed = (ByteBuf) records.next(Unpooled.wrappedBuffer(input, 0, length));
            assertThat(passed == null ? 0 : passed.readableBytes())
                    .as("of %d bytes", length)
                    .isEqualTo(length < 7 ? 0 : length < 15 ? 7 : 15);
        }
    }

    @Test
    void bytesThatAreNoRecordAreNotWaitedOn() {
        ByteBuf input = Unpooled.wrappedBuffer(HexFormat.of().parseHex("474554ffff00"));

        assertThat(((ByteBuf) records.next(input)).readableBytes()).isEqualTo(6);
    }

    @Test
    void aShortRecordDoesNotWaitForTheSocketInALargeBuffer() {
        EmbeddedChannel channel = new EmbeddedChannel(records);
        ByteBuf large = Unpooled.buffer(16 << 10).writeLong(7);

        channel.writeOutbound(large);

        ByteBuf sent = channel.readOutbound();
        assertThat(sent.capacity()).isEqualTo(Long.BYTES);
        assertThat(sent.readLong()).isEqualTo(7);
        assertThat(large.refCnt()).isZero();
        sent.release();
    }
}
