package io.sluice.client.internal;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import org.jspecify.annotations.Nullable;

/**
 * The options of a SUBSCRIBE, and their encoding.
 *
 * @param storage null for an ordinary subscription
 * @param joins whether {@code storage} names a queue that exists, which is taken as it is
 * @param set the filter set to read through, or null
 * @param end where a replay stops, or null
 * @param select the columns to get in place of each body, or null
 * @param wantsTimes whether replayed events have the header {@link Wire#TIMES_HEADER}
 */
public record SubscribeFields(
        @Nullable Storage storage,
        boolean joins,
        @Nullable String set,
        boolean wantsPayloads,
        @Nullable End end,
        @Nullable String select,
        boolean wantsTimes) {
    // The keys that Storage does not have.
    private static final int PAYLOADS = 4;
    private static final int SET = 11;
    private static final int JOIN = 13;
    private static final int END = 15;
    private static final int SELECT = 17;
    private static final int TIMES = 19;

    /** {@code value} is an offset, or milliseconds since 1970. For now it is 0 or, to resume, the limit from a BOUNDED. */
    public record End(int kind, long value) {
        public static final int NOW = 0;
        public static final int OFFSET = 1;
        public static final int TIME = 2;
    }

    /** Throws {@link SluiceException} for options that cannot be met. */
    public static SubscribeFields read(FrameReader frame) {
        Storage storage = null;
        boolean joins = false;
        String set = null;
        boolean wantsPayloads = false;
        End end = null;
        String select = null;
        boolean wantsTimes = false;
        long epoch = 0;
        SluiceException fault = null;
        while (frame.hasMore()) {
            int option = frame.varint();
            try {
                if (option == SET) {
                    set = frame.text();
                    continue;
                } else if (option == SELECT) {
                    select = frame.text();
                    continue;
                }
                FrameReader value = frame.nested();
                if (option % 2 == 0) {
                    epoch = option == Storage.EPOCH ? Wire.epochIn(value) : epoch;
                    wantsPayloads |= option == PAYLOADS;
                } else if (option == TIMES) {
                    wantsTimes = true;
                } else if (option > END) {
                    throw Storage.unknownOption(option);
                } else if (option == END) {
                    end = readEnd(value);
                } else if (storage != null) {
                    throw badRequest("a subscription is durable, in a group or a replay, and only one of these");
                } else {
                    joins = option == JOIN;
                    storage = Storage.read(joins ? Storage.GROUP : option, value);
                }
            } catch (SluiceException e) {
                // The rest of the frame is still checked.
                fault = e;
            }
        }
        if (fault != null) {
            throw fault;
        }
        if (storage instanceof Storage.FromOffset from) {
            storage = new Storage.FromOffset(from.lastValues(), from.offset(), epoch);
        }
        return new SubscribeFields(storage, joins, set, wantsPayloads, end, select, wantsTimes);
    }

    public SubscribeFields withStorage(@Nullable Storage other) {
        return new SubscribeFields(other, joins, set, wantsPayloads, end, select, wantsTimes);
    }

    public SubscribeFields withEnd(@Nullable End other) {
        return new SubscribeFields(storage, joins, set, wantsPayloads, other, select, wantsTimes);
    }

    public SubscribeFields withSet(@Nullable String other, boolean withPayloads) {
        return new SubscribeFields(storage, joins, other, withPayloads, end, select, wantsTimes);
    }

    public SubscribeFields withView(@Nullable String columns, boolean withTimes) {
        return new SubscribeFields(storage, joins, set, wantsPayloads, end, columns, withTimes);
    }

    /** Whether only a broker that {@link Welcome#hasSets has sets} understands them. */
    public boolean needsSets() {
        return joins || set != null || end != null;
    }

    public void write(FrameWriter out) {
        if (joins && storage instanceof Storage.Queue queue) {
            out.varint(JOIN)
                    .bytes(new FrameWriter()
                            .varint(queue.window())
                            .text(queue.name())
                            .toArray());
        } else if (storage != null) {
            storage.write(out);
        }
        if (set != null) {
            out.varint(SET).text(set);
        }
        if (select != null) {
            out.varint(SELECT).text(select);
        }
        if (wantsTimes) {
            out.varint(TIMES).bytes(new byte[0]);
        }
        if (wantsPayloads) {
            out.varint(PAYLOADS).bytes(new byte[0]);
        }
        if (end != null) {
            out.varint(END)
                    .bytes(new FrameWriter()
                            .varint(end.kind())
                            .varint(end.value())
                            .toArray());
        }
    }

    private static End readEnd(FrameReader value) {
        End end = new End(value.varint(), value.varlong());
        if (end.kind() > End.TIME) {
            throw badRequest("a replay ends now (0), at an offset (1) or at a time (2), and not at kind " + end.kind());
        }
        return end;
    }

    private static SluiceException badRequest(String reason) {
        return new SluiceException(Code.BAD_REQUEST, false, reason);
    }
}
