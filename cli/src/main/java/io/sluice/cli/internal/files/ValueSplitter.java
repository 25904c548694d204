package io.sluice.cli.internal.files;

import java.util.function.Consumer;

/** The elements of a JSON array, or JSON values one after another, however they are spread over lines. */
final class ValueSplitter extends Splitter {
    private boolean inOuterArray;
    private int depth;
    private boolean inString;
    private boolean escaped;

    ValueSplitter(String name, Consumer<Chunk> chunks) {
        super(name, Records.MAX_RECORD_BYTES, chunks);
    }

    @Override
    void scan(int from, int to) {
        for (int at = from; at < to; at++) {
            byte b = buffer[at];
            if (inString) {
                // No string holds a line break, so a lost quote does not swallow the rest of the file.
                inString = b != '\n' && (escaped || b != '"');
                escaped = inString && !escaped && b == '\\';
                if (b == '\n' && line == startLine) {
                    depth = 0;
                    endRecord(at);
                }
            } else if (depth > 0) {
                inside(b, at);
            } else {
                outside(b, at);
            }
            if (b == '\n') {
                line++;
            }
        }
    }

    @Override
    void finish(int end) {
        if (depth > 0) {
            start = NONE;
            fault(startLine, "the record that starts here never ends: a bracket is missing, or the file is cut short");
            return;
        }
        if (start != NONE) {
            endRecord(end);
        }
        if (inOuterArray) {
            fault(line, "the array has no closing ']'; is the file cut short?");
        }
    }

    private void inside(byte b, int at) {
        if (b == '"') {
            inString = true;
        } else if (b == '{' || b == '[') {
            depth++;
        } else if ((b == '}' || b == ']') && --depth == 0) {
            endRecord(at + 1);
        }
    }

    /** Between records, or in one that has no brackets. */
    private void outside(byte b, int at) {
        boolean separates = b == ',' || b == '\n' || b == '\r' || (b == ']' && inOuterArray);
        if (start != NONE && (separates || b == '{')) {
            endRecord(at);
        }
        if (separates) {
            inOuterArray &= b != ']';
        } else if (b == '[' && !inOuterArray && start == NONE) {
            inOuterArray = true;
        } else if (b != ' ' && b != '\t' && (start != NONE || Source.UTF_8_MARK.indexOf(b & 0xFF) < 0)) {
            if (start == NONE) {
                start = at;
                startLine = line;
            }
            inString = b == '"';
            depth = b == '{' || b == '[' ? 1 : 0;
        }
    }
}
