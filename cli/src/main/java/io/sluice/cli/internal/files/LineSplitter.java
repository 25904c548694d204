package io.sluice.cli.internal.files;

import io.sluice.core.internal.util.Bytes;
import java.util.function.Consumer;

/** One record a line. Blank lines are no records. */
final class LineSplitter extends Splitter {
    private static final long ONES = 0x0101010101010101L;

    LineSplitter(String name, Consumer<Chunk> chunks) {
        super(name, Records.MAX_RECORD_BYTES, chunks);
    }

    @Override
    void scan(int from, int to) {
        for (int at = from; at < to; at++) {
            if (start == NONE) {
                start = at;
                startLine = line;
            }
            at = lineEnd(at, to);
            if (at < to) {
                finish(at);
                line++;
            }
        }
    }

    @Override
    void finish(int end) {
        if (start == NONE) {
            return;
        }
        int first = start;
        while (first < end && (buffer[first] == ' ' || buffer[first] == '\t' || buffer[first] == '\r')) {
            first++;
        }
        if (first == end && !isOversized()) {
            start = NONE;
        } else {
            endRecord(end > start && buffer[end - 1] == '\r' ? end - 1 : end);
        }
    }

    private int lineEnd(int from, int to) {
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            long word = Bytes.word(buffer, at) ^ (ONES * '\n');
            long zeros = (word - ONES) & ~word & (ONES << 7);
            if (zeros != 0) {
                return at + (Long.numberOfTrailingZeros(zeros) >>> 3);
            }
        }
        while (at < to && buffer[at] != '\n') {
            at++;
        }
        return at;
    }
}
