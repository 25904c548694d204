package io.sluice.cluster.internal;

import io.sluice.broker.internal.runtime.Log;
import io.sluice.client.internal.Transport;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.thirdparty.io.grpc.CallOptions;
import org.apache.ratis.thirdparty.io.grpc.ManagedChannel;
import org.apache.ratis.thirdparty.io.grpc.MethodDescriptor;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.StatusRuntimeException;
import org.apache.ratis.thirdparty.io.grpc.stub.ClientCalls;
import org.apache.ratis.thirdparty.io.grpc.stub.StreamObserver;
import org.jspecify.annotations.Nullable;

/** Calls the other nodes, and remembers what they last said of themselves. For any thread. */
final class Peers implements AutoCloseable {
    private static final long STATUS_TIMEOUT_MILLIS = 2000;
    private static final long CALL_TIMEOUT_SECONDS = 60;

    /** @param lag how far it was behind this node's commits when it was asked */
    record Answer(PeerStatus status, long lag) {}

    private final RaftSetup setup;
    private final Map<String, ManagedChannel> channels = new ConcurrentHashMap<>();
    private final Map<String, Answer> answers = new ConcurrentHashMap<>();
    private final Map<String, String> failures = new ConcurrentHashMap<>();

    Peers(RaftSetup setup) {
        this.setup = setup;
    }

    /** Completes when each has answered or failed to. */
    CompletableFuture<?> ask(Collection<String> nodes, long commitIndex) {
        return CompletableFuture.allOf(
                nodes.stream().map(node -> ask(node, commitIndex)).toArray(CompletableFuture<?>[]::new));
    }

    /** Null if it did not answer. */
    @Nullable
    Answer answerOf(String node) {
        return answers.get(node);
    }

    /** Of those that answered. */
    List<PeerStatus> statusesOf(Collection<String> nodes) {
        return nodes.stream()
                .map(answers::get)
                .filter(Objects::nonNull)
                .map(Answer::status)
                .toList();
    }

    String whySilent(String node) {
        return failures.getOrDefault(node, "no answer");
    }

    byte[] call(String node, MethodDescriptor<byte[], byte[]> method, byte[] request) throws IOException {
        try {
            CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(CALL_TIMEOUT_SECONDS, TimeUnit.SECONDS);
            return ClientCalls.blockingUnaryCall(channelTo(node), method, options, request);
        } catch (StatusRuntimeException e) {
            throw new IOException(node + ": " + describe(e), e);
        }
    }

    StreamObserver<byte[]> relay(String node, StreamObserver<byte[]> in) {
        return ClientCalls.asyncBidiStreamingCall(channelTo(node).newCall(PeerService.RELAY, CallOptions.DEFAULT), in);
    }

    /** Fails the calls to it that are under way, the relayed connections among them. */
    void disconnect(String node) {
        Optional.ofNullable(channels.remove(node)).ifPresent(ManagedChannel::shutdownNow);
    }

    @Override
    public void close() {
        channels.keySet().forEach(this::disconnect);
    }

    private CompletableFuture<?> ask(String node, long commitIndex) {
        ManagedChannel channel = channelTo(node);
        CompletableFuture<Void> done = new CompletableFuture<>();
        CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(STATUS_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
        ClientCalls.asyncUnaryCall(channel.newCall(PeerService.STATUS, options), new byte[0], new StreamObserver<>() {
            @Override
            public void onNext(byte[] answer) {
                PeerStatus status = PeerStatus.read(answer);

                if (status.node().equals(node)) {
                    answers.put(node, new Answer(status, Math.max(0, commitIndex - status.applied())));
                } else {
                    answers.remove(node);
                    failures.put(node, "it calls itself " + Log.oneLine(status.node()));
                }
            }

            @Override
            public void onError(Throwable failure) {
                answers.remove(node);

                failures.put(node, describe(failure));
                // The next call connects anew, where gRPC would back off for up to two minutes.
                channel.enterIdle();
                done.complete(null);
            }

            @Override
            public void onCompleted() {
                done.complete(null);
            }
        });
        return done;
    }

    private ManagedChannel channelTo(String node) {
        return channels.computeIfAbsent(node, setup::channelTo);
    }

    private static String describe(Throwable failure) {
        Status status = Status.fromThrowable(failure);
        if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
            return "no answer";
        }
        return Log.oneLine(
                status.getCause() != null
                        ? Transport.describe(status.getCause())
                        : String.valueOf(status.getDescription()));
    }
}
