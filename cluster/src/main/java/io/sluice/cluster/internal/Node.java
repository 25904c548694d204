package io.sluice.cluster.internal;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.broker.internal.replication.Cluster;
import io.sluice.broker.internal.replication.ClusterHost;
import io.sluice.broker.internal.replication.ClusterSettings;
import io.sluice.broker.internal.replication.ClusterStatus;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.rocks.RocksStore;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.thirdparty.io.grpc.ServerServiceDefinition;
import org.jspecify.annotations.Nullable;

/**
 * One node of a cluster. Its thread gets it a store, by {@link Joining}, then runs Ratis and
 * steps the broker's {@link Role}. If its disk fails, it starts over once there is room.
 */
final class Node implements Cluster {
    private static final long STEP_MILLIS = 100;
    private static final long JOIN_MILLIS = 250;
    private static final long ASK_MILLIS = 500;
    private static final long RETRY_MILLIS = 2000;
    private static final long TRIM_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long ROOM_TO_RETRY_BYTES = 16 << 20;

    private final ClusterSettings settings;
    private final ClusterHost host;
    private final NodeFolder folder;
    private final Replica replica;
    private final RaftSetup setup;
    private final Peers peers;
    private final CheckpointLender lender;
    private final Membership membership;
    private final ClusterView view;
    private final Joining joining;
    private final ServerServiceDefinition service;
    private final Thread thread = new Thread(this::run, "sluice-node");
    private final ScheduledExecutorService asker =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("sluice-peers", true));
    private final Semaphore wakeUps = new Semaphore(0);
    private final Queue<Consumer<RaftMember>> tasks = new ConcurrentLinkedQueue<>();

    private volatile boolean isClosing;
    private String lastProblem = "";
    private long trimmedAt = System.nanoTime();

    Node(ClusterSettings settings, Path data, ClusterHost host) throws IOException {
        this.settings = settings;
        this.host = host;
        this.folder = new NodeFolder(data);
        this.replica = new Replica(new RocksStore(data));
        this.setup = new RaftSetup(settings);
        this.peers = new Peers(setup);
        this.view = new ClusterView(settings, peers);
        this.joining = new Joining(settings, folder, replica, peers, view);
        this.lender = new CheckpointLender(replica, this::votersToLend, this::passBarrier);
        this.membership = new Membership(settings.node(), peers);
        this.service = PeerService.of(view::ownStatus, lender, host::acceptRelayed);
    }

    /** Throws what can be known at once to be wrong. */
    void start() throws IOException {
        try {
            view.identity = folder.identity();
            NodeFolder.Identity own = view.identity;
            if (own != null && !own.node().equals(settings.node())) {
                throw new Refusal(
                        "the data folder is that of the node " + own.node() + ", and --node is " + settings.node());
            }
            setup.checkFree();
            joining.openStore();
            peers.ask(view.others(), 0).join();
            setup.checkNotAmong(view.others());
            Founding.checkAtStart(view.ownStatus(), view.peerStatuses());
            view.role = new Role(replica, store -> host.newCore(this, store, store), wakeUps::release);
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
        Future<?> unused = asker.scheduleWithFixedDelay(view::askPeers, ASK_MILLIS, ASK_MILLIS, TimeUnit.MILLISECONDS);
        thread.start();
    }

    @Override
    public ClusterStatus status() {
        return view.status();
    }

    @Override
    public CompletableFuture<?> add(String node) {
        leadership();
        return membership.add(
                requireNonNull(view.raft), requireNonNull(view.identity).cluster(), node);
    }

    @Override
    public CompletableFuture<?> remove(String node) {
        Leadership own = leadership();
        return membership.remove(requireNonNull(view.raft), own, node);
    }

    @Override
    public CompletableFuture<?> handOver(@Nullable String node) {
        leadership();
        CompletableFuture<Void> begun = new CompletableFuture<>();
        tasks.add(member -> {
            try {
                Leadership own = leadership();
                String successor = settings.node().equals(node) ? null : membership.successor(member, own, node);
                begun.complete(null);
                if (successor != null) {
                    transfer(member, successor);
                }
            } catch (SluiceException e) {
                begun.completeExceptionally(e);
            }
        });
        wakeUps.release();
        return begun;
    }

    @Override
    public CompletableFuture<Channel> relay(byte[] header, EventLoop loop) {
        String leader = view.followLeader();
        return leader == null || leader.equals(settings.node())
                ? CompletableFuture.failedFuture(noLeader())
                : TunnelChannel.open(header, loop, in -> peers.relay(leader, in));
    }

    @Override
    public void close() {
        isClosing = true;
        wakeUps.release();
        asker.shutdownNow();
        try {
            // A download is ended by closing its connection.
            thread.join(view.ownStatus().isLeader() ? RETRY_MILLIS * 5 : 1);
            peers.close();
            thread.join();
            membership.close();
            replica.close();
        } catch (IOException e) {
            Log.warn("cannot close the data folder: " + e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        try {
            for (boolean isOpen = true; !isClosing; isOpen = false) {
                try {
                    if (!isOpen) {
                        joining.openStore();
                    }
                    if (obtainStore() && !takePart()) {
                        Log.info("this node has been removed from the cluster, and stops");
                        host.stop(null);
                        return;
                    }
                } catch (Refusal e) {
                    throw new UncheckedIOException(e.getMessage(), e);
                } catch (IOException | UncheckedIOException e) {
                    // A read fails too if the store could not be opened again on a full disk. Any other is damage.
                    if (e instanceof UncheckedIOException unreadable && replica.isOpen()) {
                        throw unreadable;
                    }
                    String problem = "this node takes no part for now: " + e.getMessage();
                    if (!problem.equals(lastProblem) && !isClosing) {
                        Log.warn(problem);
                    }
                    lastProblem = problem;
                    do {
                        pause(RETRY_MILLIS);
                    } while (!isClosing && folder.freeBytes() < ROOM_TO_RETRY_BYTES);
                }
            }
        } catch (RuntimeException | Error | InterruptedException e) {
            host.stop(e);
        }
    }

    /** Returns once the store and the log belong together, or false if the node is closing. */
    private boolean obtainStore() throws IOException, InterruptedException {
        if (!joining.canResume()) {
            // Meanwhile it answers its peers, who may be waiting for it.
            RaftServer listener = setup.start(folder.noLog(), null, new BaseStateMachine(), service);
            try (listener) {
                while (!isClosing && !joining.tryToJoin()) {
                    pause(JOIN_MILLIS);
                }
            }
        }
        return !isClosing;
    }

    /** Runs Ratis until the node closes. Returns false if the node has been removed. */
    private boolean takePart() throws IOException, InterruptedException {
        NodeFolder.Identity own = requireNonNull(view.identity);
        RaftGroup group = RaftGroup.valueOf(
                RaftGroupId.valueOf(own.cluster()),
                own.members().stream().map(RaftSetup::peerOf).toList());
        Role core = requireNonNull(view.role);
        try (CatchUp catchUp = new CatchUp(settings.node(), peers, folder, replica)) {
            ReplicaMachine machine = new ReplicaMachine(replica, catchUp, wakeUps::release);
            try (RaftMember member =
                    new RaftMember(setup.start(folder.log(), group, machine, service), group.getGroupId(), machine)) {
                view.raft = member;
                lastProblem = "";
                try {
                    for (boolean wasMember = false; !isClosing; pause(STEP_MILLIS)) {
                        wasMember |= member.members().contains(settings.node());
                        if (wasMember && view.isRemoved(member)) {
                            return false;
                        }
                        member.checkRunning();
                        step(member, core, own.cluster());
                    }
                    handOverToAny(member, core);
                    return true;
                } finally {
                    core.stepDown(isClosing);
                    view.raft = null;
                    lender.close();
                }
            }
        }
    }

    private void step(RaftMember member, Role core, UUID cluster) throws IOException {
        view.followLeader();
        Founding.check(view.ownStatus(), view.peerStatuses());
        core.step(member);
        for (Consumer<RaftMember> task = tasks.poll(); task != null; task = tasks.poll()) {
            task.accept(member);
        }
        if (core.leadership() != null) {
            peers.statusesOf(replica.founders()).stream()
                    .filter(peer ->
                            !member.members().contains(peer.node()) && Membership.isWaitingToJoin(peer, cluster))
                    .findFirst()
                    .ifPresent(peer -> {
                        // If it fails, a later step tries again.
                        CompletableFuture<?> unused = membership.add(member, cluster, peer.node());
                    });
        }
        long lastUnlent = lender.expire(this::appliedBy, member.commitIndex());
        if (System.nanoTime() - trimmedAt > TRIM_NANOS) {
            trimLog(member, cluster, lastUnlent);
            trimmedAt = System.nanoTime();
        }
    }

    /** The store is synced first, since the log is what makes its writes durable. */
    private void trimLog(RaftMember member, UUID cluster, long lastUnlent) throws IOException {
        long last =
                Math.min(lastUnlent, folder.logFiles(cluster).lastBeyond(settings.logBytes(), member.appliedIndex()));
        if (last >= 0) {
            if (requireNonNull(replica.synced()).index() < last) {
                replica.sync();
            }
            member.purge(Math.min(last, requireNonNull(replica.synced()).index()));
        }
    }

    /** -1 if it is unknown. */
    private long appliedBy(String node) {
        Peers.Answer answer = peers.answerOf(node);
        return answer == null ? -1 : answer.status().applied();
    }

    private void handOverToAny(RaftMember member, Role core) {
        try {
            if (core.isServing()) {
                transfer(member, membership.successor(member, leadership(), null));
            }
        } catch (SluiceException nobody) {
            // The others elect a leader when they can.
        }
    }

    private void transfer(RaftMember member, String successor) {
        Log.info("handing over to " + successor);
        requireNonNull(view.role).stepDown(true);
        try {
            member.transferTo(successor);
        } catch (IOException e) {
            Log.warn("cannot hand over to " + successor + ": " + Log.oneLine(String.valueOf(e.getMessage())));
        }
    }

    private List<String> votersToLend() throws IOException {
        RaftMember member = view.raft;
        if (member == null || !settings.node().equals(member.leader())) {
            throw new IOException("it no longer leads");
        }
        return member.members();
    }

    private void passBarrier() throws IOException {
        RaftMember member = view.raft;
        Leadership own = view.role == null ? null : view.role.leadership();
        if (member == null || own == null || member.areMembersChanging()) {
            throw new IOException("it is not ready to lend a checkpoint");
        }
        own.commit(new MutationBatch());
    }

    private Leadership leadership() {
        Leadership own = requireNonNull(view.role).leadership();
        if (own == null) {
            throw noLeader();
        }
        return own;
    }

    private static SluiceException noLeader() {
        return new SluiceException(Code.SHUTTING_DOWN, true, "the cluster's leader is changing; try again");
    }

    private void pause(long millis) throws InterruptedException {
        if (!isClosing && wakeUps.tryAcquire(millis, TimeUnit.MILLISECONDS)) {
            wakeUps.drainPermits();
        }
    }
}
