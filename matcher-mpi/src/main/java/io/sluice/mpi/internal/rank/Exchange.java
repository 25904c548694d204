package io.sluice.mpi.internal.rank;

import io.sluice.mpi.internal.wire.Frame;
import io.sluice.mpi.internal.wire.FrameAssembler;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;

/**
 * Frames over MPI, in pieces small enough to be sent eagerly: a larger message moves only while both sides poll at the
 * same moment. Any thread may post a frame, and one thread polls.
 */
final class Exchange {
    /** Under the 32 KiB that shared memory takes eagerly, with room for MPI's own header. */
    private static final int PIECE_BYTES = 32_000;

    private static final int MAX_PIECES_IN_FLIGHT = 32;

    record Peer(Mpi.Group group, int rank) {}

    interface Listener {
        /** Some of a frame to or from this worker has come. */
        void onPiece(int worker);

        void onFrame(Frame frame);
    }

    private record Piece(Mpi.Sending sending, ByteBuffer bytes) {}

    /** One for each peer, so that a long frame or a frozen rank holds up no other. */
    private static final class Outlet {
        /** Bounded by the farm's items in flight and by the credit for results. */
        final Queue<Frame> posted = new ConcurrentLinkedQueue<>();

        final Deque<Piece> inFlight = new ArrayDeque<>();
        int sentOfFirst;
    }

    private static final class Inlet {
        final Mpi.Group group;
        final ByteBuffer bytes = ByteBuffer.allocateDirect(PIECE_BYTES);
        final Map<Integer, FrameAssembler> bySender = new HashMap<>();
        Mpi.Receiving receiving;

        Inlet(Mpi.Group group) throws IOException {
            this.group = group;
            this.receiving = group.receive(bytes);
        }
    }

    private final Thread poller = Thread.currentThread();
    private final List<Inlet> inlets = new CopyOnWriteArrayList<>();
    private final Map<Peer, Outlet> outlets = new ConcurrentHashMap<>();
    private final Deque<ByteBuffer> spareBuffers = new ArrayDeque<>();

    void listenTo(Mpi.Group group) throws IOException {
        inlets.add(new Inlet(group));
    }

    void post(Frame frame, Peer to) {
        outlets.computeIfAbsent(to, peer -> new Outlet()).posted.add(frame);
        LockSupport.unpark(poller);
    }

    /** Does what can be done without waiting, and says whether that included anything but heart-beats. */
    boolean poll(Listener listener) throws IOException {
        boolean busy = false;
        for (Map.Entry<Peer, Outlet> outlet : outlets.entrySet()) {
            busy |= send(outlet.getValue(), outlet.getKey());
        }
        for (Inlet inlet : inlets) {
            busy |= receive(inlet, listener);
        }
        return busy;
    }

    boolean hasSentAll() {
        return outlets.values().stream().allMatch(outlet -> outlet.posted.isEmpty() && outlet.inFlight.isEmpty());
    }

    void stopListening() throws IOException {
        for (Inlet inlet : inlets) {
            inlet.receiving.cancel();
        }
    }

    private boolean send(Outlet outlet, Peer to) throws IOException {
        boolean busy = false;
        for (Frame first; outlet.inFlight.size() < MAX_PIECES_IN_FLIGHT && (first = outlet.posted.peek()) != null; ) {
            ByteBuffer bytes = spareBuffers.isEmpty() ? ByteBuffer.allocateDirect(PIECE_BYTES) : spareBuffers.pop();
            outlet.sentOfFirst = first.writePiece(outlet.sentOfFirst, bytes);
            outlet.inFlight.add(new Piece(to.group().send(bytes, bytes.limit(), to.rank()), bytes));
            busy |= first.type != Frame.Type.HEARTBEAT;
            if (outlet.sentOfFirst == first.length()) {
                outlet.posted.remove();
                outlet.sentOfFirst = 0;
            }
        }
        while (!outlet.inFlight.isEmpty() && outlet.inFlight.element().sending().isComplete()) {
            spareBuffers.push(outlet.inFlight.remove().bytes());
            busy |= !outlet.posted.isEmpty();
        }
        return busy;
    }

    private static boolean receive(Inlet inlet, Listener listener) throws IOException {
        boolean busy = false;
        Mpi.Arrival arrival;
        for (int pieces = 0; pieces < MAX_PIECES_IN_FLIGHT && (arrival = inlet.receiving.poll()) != null; pieces++) {
            // A piece holds no more than one frame.
            FrameAssembler assembler = inlet.bySender.computeIfAbsent(arrival.fromRank(), rank -> new FrameAssembler());
            Frame frame = assembler.next(inlet.bytes.clear().limit(arrival.length()));
            listener.onPiece(assembler.worker());
            inlet.receiving = inlet.group.receive(inlet.bytes.clear());
            busy |= frame == null || frame.type != Frame.Type.HEARTBEAT;
            if (frame != null) {
                listener.onFrame(frame);
            }
        }
        return busy;
    }
}
