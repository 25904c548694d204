package io.sluice.cluster.internal;

import io.netty.channel.Channel;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import org.apache.ratis.thirdparty.io.grpc.MethodDescriptor;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerServiceDefinition;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.stub.ServerCalls;

/** The calls between nodes that are not Raft's own. Their messages are plain bytes. */
final class PeerService {
    static final MethodDescriptor<byte[], byte[]> STATUS = method("Status", MethodDescriptor.MethodType.UNARY);
    static final MethodDescriptor<byte[], byte[]> LEND = method("Lend", MethodDescriptor.MethodType.UNARY);
    static final MethodDescriptor<byte[], byte[]> READ = method("Read", MethodDescriptor.MethodType.UNARY);
    static final MethodDescriptor<byte[], byte[]> GIVE_BACK = method("GiveBack", MethodDescriptor.MethodType.UNARY);
    static final MethodDescriptor<byte[], byte[]> RELAY = method("Relay", MethodDescriptor.MethodType.BIDI_STREAMING);

    private static final String NAME = "sluice.Peer";

    /** Runs on a thread that may wait. */
    private interface Handler {
        byte[] answer(byte[] request) throws IOException;
    }

    private PeerService() {}

    static ServerServiceDefinition of(
            Supplier<PeerStatus> status, CheckpointLender lender, BiPredicate<byte[], Channel> acceptRelayed) {
        return ServerServiceDefinition.builder(NAME)
                .addMethod(STATUS, unary(request -> status.get().toBytes()))
                .addMethod(LEND, unary(lender::lend))
                .addMethod(READ, unary(lender::read))
                .addMethod(GIVE_BACK, unary(lender::takeBack))
                .addMethod(RELAY, ServerCalls.asyncBidiStreamingCall(out -> TunnelChannel.accept(out, acceptRelayed)))
                .build();
    }

    private static ServerCallHandler<byte[], byte[]> unary(Handler handler) {
        return ServerCalls.asyncUnaryCall((request, out) -> {
            try {
                out.onNext(handler.answer(request));
                out.onCompleted();
            } catch (IOException e) {
                out.onError(Status.ABORTED.withDescription(e.getMessage()).asException());
            }
        });
    }

    private static MethodDescriptor<byte[], byte[]> method(String name, MethodDescriptor.MethodType type) {
        MethodDescriptor.Marshaller<byte[]> bytes = new MethodDescriptor.Marshaller<>() {
            @Override
            public InputStream stream(byte[] message) {
                return new ByteArrayInputStream(message);
            }

            @Override
            public byte[] parse(InputStream message) {
                try {
                    return message.readAllBytes();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        };
        return MethodDescriptor.newBuilder(bytes, bytes)
                .setFullMethodName(NAME + "/" + name)
                .setType(type)
                .build();
    }
}
