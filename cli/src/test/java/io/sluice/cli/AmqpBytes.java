package io.sluice.cli;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.buffer.ProtonBufferAllocator;
import org.apache.qpid.protonj2.codec.CodecFactory;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnknownDescribedType;
import org.apache.qpid.protonj2.types.messaging.Source;
import org.apache.qpid.protonj2.types.messaging.Target;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.Begin;
import org.apache.qpid.protonj2.types.transport.Flow;
import org.apache.qpid.protonj2.types.transport.Open;
import org.apache.qpid.protonj2.types.transport.Role;
import org.apache.qpid.protonj2.types.transport.Transfer;

/** What an AMQP client sends that never looks at the answers. */
final class AmqpBytes {
    private AmqpBytes() {}

    /** A receiver with that much credit. */
    static byte[] subscriber(String address, String selector, long credit) {
        Source source = new Source()
                .setAddress(address)
                .setFilter(Map.of(
                        Symbol.valueOf("s"),
                        new UnknownDescribedType(Symbol.valueOf("apache.org:selector-filter:string"), selector)));
        return ClientBytes.join(List.of(
                start(),
                frame(new Attach()
                        .setName("l")
                        .setHandle(0)
                        .setRole(Role.RECEIVER)
                        .setSource(source)),
                frame(new Flow()
                        .setNextIncomingId(0)
                        .setIncomingWindow(Integer.MAX_VALUE)
                        .setNextOutgoingId(0)
                        .setOutgoingWindow(1000)
                        .setHandle(0)
                        .setDeliveryCount(0)
                        .setLinkCredit(credit))));
    }

    /** The first frames of a message that never ends. */
    static byte[] unfinishedMessage(int frames) {
        byte[] part = frame(
                new Transfer()
                        .setHandle(0)
                        .setDeliveryId(0)
                        .setDeliveryTag(new byte[1])
                        .setMore(true),
                "x".repeat(60_000));
        return ClientBytes.join(List.of(
                start(),
                frame(new Attach()
                        .setName("l")
                        .setHandle(0)
                        .setRole(Role.SENDER)
                        .setInitialDeliveryCount(0)
                        .setTarget(new Target().setAddress("t"))),
                ClientBytes.join(Collections.nCopies(frames, part))));
    }

    private static byte[] start() {
        return ClientBytes.join(List.of(
                ClientBytes.bytes("AMQP\0\1\0\0"),
                frame(new Open().setContainerId("c")),
                frame(new Begin()
                        .setNextOutgoingId(0)
                        .setIncomingWindow(Integer.MAX_VALUE)
                        .setOutgoingWindow(1000))));
    }

    /** A performative, and any sections that follow it. */
    private static byte[] frame(Object... parts) {
        ProtonBuffer out =
                ProtonBufferAllocator.defaultAllocator().allocateHeapBuffer().writeLong(0x02000000);
        for (Object part : parts) {
            CodecFactory.getDefaultEncoder()
                    .writeObject(out, CodecFactory.getDefaultEncoder().newEncoderState(), part);
        }
        byte[] bytes = new byte[out.getReadableBytes()];
        out.setInt(0, bytes.length).readBytes(bytes, 0, bytes.length);
        return bytes;
    }
}
