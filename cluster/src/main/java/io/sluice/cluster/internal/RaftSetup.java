package io.sluice.cluster.internal;

import io.sluice.broker.internal.replication.ClusterSettings;
import io.sluice.client.internal.Address;
import io.sluice.client.internal.Tls;
import io.sluice.client.internal.Transport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.grpc.GrpcUtil;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.StateMachine;
import org.apache.ratis.thirdparty.io.grpc.ManagedChannel;
import org.apache.ratis.thirdparty.io.grpc.ServerServiceDefinition;
import org.apache.ratis.thirdparty.io.grpc.netty.NettyChannelBuilder;
import org.apache.ratis.util.ExitUtils;
import org.apache.ratis.util.SizeInBytes;
import org.jspecify.annotations.Nullable;

/** Builds the Ratis server, which also serves the {@link PeerService} on the node's one address. */
final class RaftSetup {
    /** The size of a file of the log, and so the step in which it is dropped. */
    private static final long MAX_SEGMENT_BYTES = 8 << 20;

    private static final String PROPERTIES = """
            raft.server.rpc.timeout.min=1000ms
            raft.server.rpc.timeout.max=1500ms
            raft.server.rpc.first-election.timeout.min=300ms
            raft.server.rpc.first-election.timeout.max=600ms
            raft.server.rpc.request.timeout=10s
            raft.server.staging.timeout=60s
            raft.server.leaderelection.leader.step-down.wait-time=3s
            raft.server.leaderelection.member.majority-add=true
            raft.server.close.threshold=3650d
            raft.server.retrycache.expirytime=5s
            raft.server.log.appender.install.snapshot.enabled=false
            raft.server.log.appender.retry.policy=1ms,10, 200ms,2000000000
            raft.server.log.appender.wait-time.min=0ms
            raft.server.log.log-metadata.enabled=false
            raft.server.log.purge.gap=1
            raft.server.log.segment.cache.num.max=2
            raft.server.log.segment.cache.size.max=16MB
            raft.server.snapshot.trigger-when-stop.enabled=false
            """;

    private final ClusterSettings settings;
    private final @Nullable GrpcTlsConfig tls;

    RaftSetup(ClusterSettings settings) throws IOException {
        this.settings = settings;
        this.tls = settings.tls() == null ? null : tlsOf(settings.tls());
        // Ratis would end the process if it cannot listen.
        ExitUtils.disableSystemExit();
    }

    static RaftPeer peerOf(String node) {
        return RaftPeer.newBuilder().setId(node).setAddress(node).build();
    }

    /** A channel for this node's own calls to a peer. */
    ManagedChannel channelTo(String node) {
        Address address = Address.parse(node);
        NettyChannelBuilder channel = NettyChannelBuilder.forAddress(address.host(), address.port())
                .proxyDetector(target -> null)
                .directExecutor();
        return (tls == null ? channel.usePlaintext() : channel.sslContext(GrpcUtil.buildSslContextForClient(tls)))
                .build();
    }

    /** With no group, it only answers its peers' questions. */
    RaftServer start(Path log, @Nullable RaftGroup group, StateMachine machine, ServerServiceDefinition service)
            throws IOException {
        Address address = Address.parse(settings.node());
        checkFree();
        RaftProperties properties = new RaftProperties();
        PROPERTIES.lines().map(line -> line.split("=", 2)).forEach(pair -> properties.set(pair[0], pair[1]));
        RaftServerConfigKeys.setStorageDir(properties, List.of(log.toFile()));
        SizeInBytes segment = SizeInBytes.valueOf(Math.min(MAX_SEGMENT_BYTES, settings.logBytes() / 4));
        RaftServerConfigKeys.Log.setSegmentSizeMax(properties, segment);
        GrpcConfigKeys.Server.setHost(properties, address.host());
        GrpcConfigKeys.Server.setPort(properties, address.port());
        Parameters parameters = new Parameters();
        if (tls != null) {
            GrpcConfigKeys.TLS.setConf(parameters, tls);
        }
        // The pings end the relayed connections of a follower that has vanished.
        GrpcConfigKeys.Server.setServicesCustomizer(
                parameters,
                (server, types) -> server.addService(service)
                        .keepAliveTime(10, TimeUnit.SECONDS)
                        .keepAliveTimeout(10, TimeUnit.SECONDS));
        RaftServer server = RaftServer.newBuilder()
                .setServerId(RaftPeerId.valueOf(settings.node()))
                .setGroup(group)
                .setOption(RaftStorage.StartupOption.RECOVER)
                .setProperties(properties)
                .setParameters(parameters)
                .setStateMachine(machine)
                .build();
        try {
            server.start();
            return server;
        } catch (IOException | RuntimeException e) {
            server.close();
            throw new IOException("cannot start the cluster's log: " + Transport.describe(e), e);
        }
    }

    void checkFree() throws Refusal {
        try (ServerSocket probe = new ServerSocket()) {
            probe.bind(resolve(settings.node()));
        } catch (IOException e) {
            throw new Refusal("cannot listen for peers on " + settings.node() + ": " + e.getMessage());
        }
    }

    /** Throws if one of them is this node's address under another name, since it would then count as two nodes. */
    void checkNotAmong(List<String> others) throws Refusal {
        InetSocketAddress own = resolve(settings.node());
        for (String other : others) {
            if (own.equals(resolve(other))) {
                throw new Refusal("--node is " + settings.node() + ", and the cluster knows this node as " + other
                        + "; spell it the same way");
            }
        }
    }

    private static InetSocketAddress resolve(String node) {
        Address address = Address.parse(node);
        return new InetSocketAddress(address.host(), address.port());
    }

    private static GrpcTlsConfig tlsOf(ClusterSettings.PeerTls files) throws IOException {
        // For its messages, which say what is wrong with which file.
        Tls.forServer(files.certificate(), files.key(), List.of(Tls.certificates(files.authorities())));
        return new GrpcTlsConfig(
                files.key().toFile(),
                files.certificate().toFile(),
                files.authorities().toFile(),
                true);
    }
}
