package io.sluice.cli.internal.files;

import java.util.function.Consumer;

/** The rows of a CSV, blank ones less. It follows quotes only to know which line breaks end a row. */
final class RowSplitter extends Splitter {
    /** Lower than for JSON, since one stray quote can make a row this long. */
    static final int MAX_ROW_BYTES = 16 << 20;

    private enum State {
        BEFORE_CELL,
        IN_CELL,
        IN_QUOTES,
        /** It either closed the cell or is the first of two. */
        AFTER_QUOTE
    }

    private final byte separator;
    private State state = State.BEFORE_CELL;
    private boolean afterReturn;

    RowSplitter(String name, char separator, Consumer<Chunk> chunks) {
        super(name, MAX_ROW_BYTES, chunks);
        this.separator = (byte) separator;
    }

    @Override
    void scan(int from, int to) {
        for (int at = from; at < to; at++) {
            byte b = buffer[at];
            if (b == '\r' || b == '\n') {
                if (state != State.IN_QUOTES) {
                    finish(at);
                }
                line += b == '\n' && afterReturn ? 0 : 1;
            } else {
                if (start == NONE) {
                    start = at;
                    startLine = line;
                }
                state = next(b);
            }
            afterReturn = b == '\r';
        }
    }

    @Override
    void finish(int end) {
        if (state == State.IN_QUOTES) {
            fault(startLine, "a quote is left open, which takes in the rest of the file");
        } else if (start != NONE) {
            endRecord(end);
        }
        state = State.BEFORE_CELL;
    }

    private State next(byte b) {
        if (state == State.IN_QUOTES) {
            return b == '"' ? State.AFTER_QUOTE : State.IN_QUOTES;
        }
        if (b == separator || (b == ' ' && state == State.BEFORE_CELL)) {
            return State.BEFORE_CELL;
        }
        return b == '"' && state != State.IN_CELL ? State.IN_QUOTES : State.IN_CELL;
    }
}
