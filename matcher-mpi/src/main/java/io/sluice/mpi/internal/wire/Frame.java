package io.sluice.mpi.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** One message to or from a worker. On the socket and on MPI alike it is a type, a worker, a length and the payload. */
public final class Frame {
    public enum Type {
        // Down, from the owner.
        ITEM,
        END,
        /** So many more bytes of results may be sent. */
        CREDIT,
        /** To rank 0: start this worker. */
        SPAWN,
        STOP,

        // Up, to the owner.
        /** The worker is ready, in the process and on the host that the text names. */
        HELLO,
        RESULT,
        /** The oldest item, or the end, has been answered. */
        DONE,
        /** The text is a stack trace. */
        FAILED,

        /** Up from every rank, and down from rank 0. */
        HEARTBEAT
    }

    /** In place of a worker. */
    public static final int ALL = -1;

    /** What one worker's results may take while they wait for the owner. */
    public static final int CREDIT_BYTES = 4 << 20;

    static final int HEADER_BYTES = 1 + 2 * Integer.BYTES;
    public static final int MAX_PAYLOAD_BYTES = 1 << 30;

    private static final int OVERHEAD_BYTES = 64;
    private static final byte[] EMPTY = {};

    public final Type type;
    public final int worker;
    public final byte[] payload;

    public Frame(Type type, int worker, byte[] payload) {
        if (payload.length > MAX_PAYLOAD_BYTES) {
            throw new IllegalArgumentException(
                    "an item or a result takes " + payload.length + " bytes; the limit is " + MAX_PAYLOAD_BYTES);
        }
        this.type = type;
        this.worker = worker;
        this.payload = payload;
    }

    public Frame(Type type, int worker) {
        this(type, worker, EMPTY);
    }

    public Frame(Type type, int worker, String text) {
        this(type, worker, text.getBytes(UTF_8));
    }

    public String text() {
        return new String(payload, UTF_8);
    }

    /** The credit that a result takes. Credit comes back by halves, so one that took more could wait for good. */
    public int cost() {
        return Math.min(payload.length + OVERHEAD_BYTES, CREDIT_BYTES / 2);
    }

    /** The frame's length on the wire. */
    public int length() {
        return HEADER_BYTES + payload.length;
    }

    /** Fills a buffer with the frame from byte {@code from} on, readies it for reading, and returns where it stopped. */
    @SuppressWarnings("EnumOrdinal") // Both sides run one build.
    public int writePiece(int from, ByteBuffer out) {
        out.clear();
        if (from == 0) {
            out.put((byte) type.ordinal()).putInt(worker).putInt(payload.length);
        }
        int at = Math.max(0, from - HEADER_BYTES);
        out.put(payload, at, Math.min(out.remaining(), payload.length - at)).flip();
        return from + out.limit();
    }
}
