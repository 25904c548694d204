package io.sluice.cluster.internal;

import static java.util.Objects.requireNonNullElse;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.client.internal.Transport;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.jspecify.annotations.Nullable;

/** A running Ratis server, in this project's terms. For any thread. */
final class RaftMember implements Closeable {
    private static final long TRANSFER_TIMEOUT_MILLIS = 3000;
    private static final long CLOSE_TIMEOUT_SECONDS = 120;

    private final RaftServer server;
    private final RaftServer.Division division;
    private final RaftGroupId group;
    private final ReplicaMachine machine;
    private final ClientId client = ClientId.randomId();
    private final AtomicLong calls = new AtomicLong();

    RaftMember(RaftServer server, RaftGroupId group, ReplicaMachine machine) throws IOException {
        this.machine = machine;
        this.server = server;
        this.group = group;
        this.division = server.getDivision(group);
    }

    /** Throws why this node can no longer take part. */
    void checkRunning() throws IOException {
        Throwable failure = machine.failure();
        if (failure instanceof Refusal refusal) {
            throw refusal;
        } else if (failure != null) {
            throw new IOException(Transport.describe(failure), failure);
        } else if (!isAlive()) {
            throw new IOException("its log has closed");
        }
    }

    boolean needsCheckpoint() {
        return machine.needsCheckpoint();
    }

    private boolean isAlive() {
        return division.getInfo().isAlive();
    }

    /** Whether it has been elected, and has applied all that earlier leaders committed. */
    boolean isLeader() {
        return isAlive() && division.getInfo().isLeaderReady();
    }

    @Nullable
    String leader() {
        RaftPeerId leader = division.getInfo().getLeaderId();
        return leader == null || !isAlive() ? null : leader.toString();
    }

    long term() {
        return division.getInfo().getCurrentTerm();
    }

    long appliedIndex() {
        return division.getInfo().getLastAppliedIndex();
    }

    long commitIndex() {
        return division.getRaftLog().getLastCommittedIndex();
    }

    /** The voters, sorted. While they change, those before and those after. */
    List<String> members() {
        return division.getRaftConf().getAllPeers().stream()
                .map(peer -> peer.getId().toString())
                .distinct()
                .sorted()
                .toList();
    }

    /** Where in the log the members were last written. */
    long membersIndex() {
        return division.getRaftConf().getLogEntryIndex();
    }

    boolean areMembersChanging() {
        return !division.getRaftConf().getPreviousPeers().isEmpty();
    }

    /** As {@link Leadership.Proposer}. */
    CompletableFuture<Boolean> propose(Entry entry) {
        RaftClientRequest request = RaftClientRequest.newBuilder()
                .setClientId(client)
                .setServerId(server.getId())
                .setGroupId(group)
                .setCallId(calls.incrementAndGet())
                .setMessage(Message.valueOf(UnsafeByteOperations.unsafeWrap(entry.toBytes())))
                .setType(RaftClientRequest.writeRequestType())
                .build();
        try {
            return server.submitClientRequestAsync(request)
                    .thenCompose(reply -> reply.isSuccess()
                            ? CompletableFuture.completedFuture(
                                    reply.getMessage().getContent().equals(ReplicaMachine.APPLIED.getContent()))
                            : CompletableFuture.failedFuture(reply.getException()));
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Returns once the change is committed. A new member first catches up. */
    void setMembers(List<String> members) throws IOException {
        check(server.setConfiguration(new SetConfigurationRequest(
                client,
                server.getId(),
                group,
                calls.incrementAndGet(),
                members.stream().map(RaftSetup::peerOf).toList())));
    }

    void transferTo(String node) throws IOException {
        check(server.transferLeadership(new TransferLeadershipRequest(
                client,
                server.getId(),
                group,
                calls.incrementAndGet(),
                RaftPeerId.valueOf(node),
                TRANSFER_TIMEOUT_MILLIS)));
    }

    /** Drops the log's files that end at or before the index. */
    void purge(long index) {
        CompletableFuture<Long> unused = division.getRaftLog().purge(index);
    }

    /** If Ratis is stuck, the exception ends the process, which its supervisor can start again. */
    @Override
    public void close() throws IOException {
        FutureTask<Void> closing = new FutureTask<>(() -> {
            server.close();
            return null;
        });
        new DefaultThreadFactory("sluice-log-close", true).newThread(closing).start();
        try {
            closing.get(CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw new IOException("cannot close the cluster's log", e);
        } catch (TimeoutException e) {
            throw new IllegalStateException("the cluster's log does not close", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static void check(RaftClientReply reply) throws IOException {
        if (!reply.isSuccess()) {
            throw requireNonNullElse(reply.getException(), new IOException("the cluster has refused"));
        }
    }
}
