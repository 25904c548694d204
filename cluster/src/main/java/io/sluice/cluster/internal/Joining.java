package io.sluice.cluster.internal;

import io.sluice.broker.internal.replication.ClusterSettings;
import io.sluice.broker.internal.runtime.Folders;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.store.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.UUID;

/** Gets a node a store that belongs with its log: the one that it has, the leader's, or that of a cluster which it founds. */
final class Joining {
    private final ClusterSettings settings;
    private final NodeFolder folder;
    private final Replica replica;
    private final Peers peers;
    private final ClusterView view;
    private final Notices notices = new Notices();

    Joining(ClusterSettings settings, NodeFolder folder, Replica replica, Peers peers, ClusterView view) {
        this.settings = settings;
        this.folder = folder;
        this.replica = replica;
        this.peers = peers;
        this.view = view;
    }

    void openStore() throws IOException {
        folder.restoreStore();
        replica.open();
        folder.cleanUp();
        view.hasData = view.identity == null && replica.use(Database::hasCommits);
    }

    /** Whether the store and the log belong together already. A torn last entry is dropped from the log. */
    boolean canResume() throws IOException {
        NodeFolder.Identity own = view.identity;
        Position position = replica.position();
        if (own == null || position == null || !position.cluster().equals(own.cluster())) {
            return false;
        }
        LogFiles log = folder.logFiles(own.cluster());
        if (!log.exists()) {
            // Only a founder has a store that no entry has reached.
            return position.index() < 0;
        }
        String damage = log.repair(position.index());
        if (damage != null) {
            Log.warn("the cluster's log is damaged here: " + damage + "; this node will copy the leader's data");
        }
        return damage == null;
    }

    /** Asks the peers once. Returns false if the node must wait and try again. */
    boolean tryToJoin() throws IOException {
        peers.ask(view.others(), 0).join();

        Founding.Step step = Founding.next(view.ownStatus(), view.peerStatuses(), peers::whySilent);
        if (step instanceof Founding.Wait wait) {
            notices.report(wait.reason());
            return false;
        } else if (step instanceof Founding.CopyFrom from) {
            return copy(from);
        }
        boolean hadData = view.hasData;
        recoverOldLog();
        UUID cluster = UUID.randomUUID();
        replica.found(cluster, settings.seeds());
        setIdentity(cluster, List.of(settings.node()));
        Log.info("this node has founded the cluster, " + (hadData ? "with this folder's data" : "which is empty"));
        return true;
    }

    /**
     * The survivor of an earlier cluster may have logged entries that were acknowledged, without hearing that they were
     * committed. So it applies all that it has.
     */
    private void recoverOldLog() throws IOException {
        Position old = replica.position();
        if (old != null && folder.logFiles(old.cluster()).exists()) {
            LogFiles log = folder.logFiles(old.cluster());
            String damage = log.repair(old.index());
            if (damage != null) {
                throw new Refusal("the earlier cluster's log is damaged: " + damage
                        + "; to do without its last commits, delete " + folder.log());
            }
            log.applyTo(replica);
            replica.sync();
        }
        Folders.delete(folder.log());
    }

    /** After a crash at any point, the node has no log or its old one, and so starts this again. */
    private boolean copy(Founding.CopyFrom from) throws IOException {
        List<String> members;
        setIdentity(from.cluster(), List.of());
        try {
            members = CheckpointCopy.download(peers, settings.node(), from.leader(), folder, /* hasLog= */ false);
        } catch (IOException e) {
            notices.report("cannot copy the leader's data yet: " + e.getMessage());
            return false;
        }
        Files.deleteIfExists(folder.logFiles(from.cluster()).votes());
        Folders.delete(folder.log());
        replica.replace(folder::swapIn);
        boolean isMember = members.contains(settings.node());
        setIdentity(from.cluster(), isMember ? members : List.of());
        Log.info(
                isMember || replica.founders().contains(settings.node())
                        ? "this node has the cluster's data"
                        : "this node has the cluster's data; to make it a member: sluice cluster add "
                                + settings.node());
        return true;
    }

    private void setIdentity(UUID cluster, List<String> members) throws IOException {
        NodeFolder.Identity own = new NodeFolder.Identity(settings.node(), cluster, members);
        folder.write(own);
        view.identity = own;
        view.hasData = false;
    }
}
