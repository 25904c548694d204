package io.sluice.cli.internal.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.util.Bytes;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Buffered results, as bytes. One thread at a time may use it. A closed pipe ends the command quietly. */
public final class Stdout {
    private final OutputStream stream = new FileOutputStream(FileDescriptor.out);
    private final byte[] buffer = new byte[64 << 10];
    private int size;

    /** Once bytes have been lost, no later flush may seem to succeed. */
    private @Nullable Failure failure;

    /** As the launcher found it. */
    public static boolean isTerminal() {
        return Boolean.getBoolean("sluice.stdout.terminal");
    }

    public Stdout write(char ascii) {
        if (size == buffer.length) {
            flush();
        }
        buffer[size++] = (byte) ascii;
        return this;
    }

    public Stdout write(String text) {
        return write(text.getBytes(UTF_8));
    }

    public Stdout write(byte[] bytes) {
        return write(bytes, 0, bytes.length);
    }

    public Stdout write(byte[] bytes, int from, int length) {
        for (int done = 0; done < length; ) {
            if (size == buffer.length) {
                flush();
            }
            int part = Math.min(length - done, buffer.length - size);
            System.arraycopy(bytes, from + done, buffer, size, part);
            size += part;
            done += part;
        }
        return this;
    }

    /** For people. Users' text stays on its line, and cannot drive the terminal. */
    public Stdout writeLines(List<String> lines) {
        lines.forEach(line -> write(Stderr.printable(line.replace("\n", "\\n"))).write('\n'));
        return this;
    }

    /** For JSON, where a line break can only be white space. */
    public Stdout writeOnOneLine(byte[] json, int from, int length) {
        int start = from;
        int at = from;
        // Most records have no byte below a space, which is checked eight at a time.
        while (at <= from + length - Long.BYTES && !Bytes.hasControl(Bytes.word(json, at))) {
            at += Long.BYTES;
        }
        for (; at < from + length; at++) {
            if (json[at] == '\n' || json[at] == '\r') {
                write(json, start, at - start);
                start = at + 1;
            }
        }
        return write(json, start, from + length - start);
    }

    public void flush() {
        int length = size;
        size = 0;
        if (failure != null) {
            throw failure;
        }
        try {
            stream.write(buffer, 0, length);
        } catch (IOException e) {
            failure = isPipe(e)
                    ? new Failure(0, null)
                    : new Failure(Failure.FAILED, "cannot write the output: " + e.getMessage());
            throw failure;
        }
    }

    /** The message is in the system's language, so where it can, this also asks what the output is. */
    private static boolean isPipe(IOException error) {
        try {
            return String.valueOf(error.getMessage()).contains("pipe")
                    || Files.readSymbolicLink(Path.of("/proc/self/fd/1"))
                            .toString()
                            .startsWith("pipe:");
        } catch (IOException notLinux) {
            return false;
        }
    }
}
