package io.sluice.client.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import org.jspecify.annotations.Nullable;

/** What a subscription asks of the broker's store, and its encoding as the options of a SUBSCRIBE. */
public sealed interface Storage {
    int MAX_WINDOW = 65_536;
    int MAX_NAME_BYTES = 1024;

    // The options' keys. The epoch's is even, so that a broker without epochs ignores it.
    int DURABLE = 1;
    int EPOCH = 2;
    int GROUP = 3;
    int FROM_OFFSET = 5;
    int FROM_TIME = 7;
    int LAST_VALUES = 9;

    /**
     * A durable subscription or a group.
     *
     * @param window the prefetch: how many events may be unacknowledged, or 0 for the default
     */
    record Queue(boolean isGroup, String name, int window) implements Storage {
        @Override
        public void write(FrameWriter out) {
            out.varint(isGroup ? GROUP : DURABLE)
                    .bytes(new FrameWriter().varint(window).text(name).toArray());
        }
    }

    /** Reads stored events, and then goes on with the live ones. */
    sealed interface Replay extends Storage {
        /** The flag on the deliveries that this replay could read again. */
        default int flag() {
            return this instanceof FromOffset from && from.lastValues() ? Wire.LAST_VALUE : Wire.RETAINED;
        }

        /** The same replay, resumed after an event that was received in that epoch of the store. */
        default Replay after(long offset, long epoch) {
            return new FromOffset(flag() == Wire.LAST_VALUE, offset + 1, epoch);
        }
    }

    /**
     * Replays the history, or the last values, from an offset on.
     *
     * @param epoch the store's epoch in which the reader saw the offset before this one, or 0 for none
     */
    record FromOffset(boolean lastValues, long offset, long epoch) implements Replay {
        /** For a reader that resumes where it was, but cannot name the epoch. It is never sent on the wire. */
        public static final long UNKNOWN_EPOCH = -1;

        @Override
        public void write(FrameWriter out) {
            writeNumber(out, lastValues ? LAST_VALUES : FROM_OFFSET, offset);
            if (epoch != 0) {
                writeNumber(out, EPOCH, epoch);
            }
        }
    }

    record FromTime(long millis) implements Replay {
        @Override
        public void write(FrameWriter out) {
            writeNumber(out, FROM_TIME, millis);
        }
    }

    void write(FrameWriter out);

    static SluiceException unknownOption(int option) {
        return new SluiceException(Code.UNSUPPORTED, false, "this broker does not know option " + option);
    }

    /** A group's name becomes part of a topic, and those that start with $ are the broker's own. */
    static @Nullable SluiceException nameFault(String name) {
        boolean valid = !name.isEmpty()
                && !name.startsWith("$")
                && name.getBytes(UTF_8).length <= MAX_NAME_BYTES
                && name.chars().noneMatch(c -> c == '+' || c == '#' || Character.isISOControl(c));
        return valid
                ? null
                : badRequest("a name has 1 to " + MAX_NAME_BYTES
                        + " bytes, no +, # or control character, and does not start with $");
    }

    /** Reads the value of one of the odd keys above. Throws {@link SluiceException} if it cannot be met. */
    static Storage read(int option, FrameReader value) {
        long number = value.varlong();
        if (option != DURABLE && option != GROUP) {
            return option == FROM_TIME ? new FromTime(number) : new FromOffset(option == LAST_VALUES, number, 0);
        }
        String name = value.text();
        SluiceException fault =
                number > MAX_WINDOW ? badRequest("a window is at most " + MAX_WINDOW + " events") : nameFault(name);
        if (fault != null) {
            throw fault;
        }
        return new Queue(option == GROUP, name, (int) number);
    }

    private static void writeNumber(FrameWriter out, int option, long number) {
        out.varint(option).bytes(new FrameWriter().varint(number).toArray());
    }

    private static SluiceException badRequest(String reason) {
        return new SluiceException(Code.BAD_REQUEST, false, reason);
    }
}
