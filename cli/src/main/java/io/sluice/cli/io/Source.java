package io.sluice.cli.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/** The bytes of a file or of standard input, unzipped and without a byte-order mark, and a look at how they start. */
final class Source implements AutoCloseable {
    static final Path STANDARD_INPUT = Path.of("-");

    private static final int HEAD_BYTES = 64 << 10;
    private static final String UTF_8_MARK = "\u00EF\u00BB\u00BF";

    final String name;

    /** The first bytes, one to a char: at least a line that is not blank, unless that is very long. */
    final String head;

    final InputStream stream;

    private Source(String name, InputStream raw) throws IOException {
        InputStream bytes = raw;
        String start = readHead(bytes);
        if (start.startsWith("\u001F\u008B")) {
            bytes = new GZIPInputStream(rejoin(start, bytes), HEAD_BYTES);
            start = readHead(bytes);
        }
        if (start.startsWith("\u00FF\u00FE") || start.startsWith("\u00FE\u00FF")) {
            throw new IOException("it is UTF-16; save it as UTF-8");
        }
        this.name = name;
        this.head = start.startsWith(UTF_8_MARK) ? start.substring(UTF_8_MARK.length()) : start;
        this.stream = rejoin(head, bytes);
    }

    static Source open(Path file, Progress progress) throws IOException {
        // Not Files.newInputStream, whose available() fails on a named pipe.
        InputStream raw = file.equals(STANDARD_INPUT)
                ? new FileInputStream(FileDescriptor.in)
                : new FileInputStream(readable(file).toFile());
        return new Source(nameOf(file), new FilterInputStream(raw) {
            @Override
            public int read(byte[] buffer, int at, int length) throws IOException {
                int read = super.read(buffer, at, length);
                progress.advance(Math.max(0, read));
                return read;
            }
        });
    }

    static String nameOf(Path file) {
        return file.equals(STANDARD_INPUT) ? "(standard input)" : file.toString();
    }

    static Path readable(Path file) throws IOException {
        if (!file.equals(STANDARD_INPUT)) {
            file.getFileSystem().provider().checkAccess(file, java.nio.file.AccessMode.READ);
            if (Files.isDirectory(file)) {
                throw new IOException("it is a folder");
            }
        }
        return file;
    }

    /** The first line that is not blank, trimmed. */
    String firstLine() {
        return head.stripLeading().lines().findFirst().orElse("").strip();
    }

    boolean hasExtension(String... extensions) {
        String plain = name.toLowerCase(Locale.ROOT).replaceFirst("\\.gz$", "");
        return Stream.of(extensions).anyMatch(plain::endsWith);
    }

    @Override
    public void close() throws IOException {
        stream.close();
    }

    /** Waits for no more than one line, so that a slow pipe's first record is not held up. */
    private static String readHead(InputStream in) throws IOException {
        byte[] buffer = new byte[HEAD_BYTES];
        String head = "";
        for (int read = 0;
                read >= 0 && head.length() < HEAD_BYTES && head.stripLeading().indexOf('\n') < 0; ) {
            read = in.read(buffer, 0, HEAD_BYTES - head.length());
            head += new String(buffer, 0, Math.max(0, read), ISO_8859_1);
        }
        return head;
    }

    private static InputStream rejoin(String head, InputStream rest) {
        InputStream first = new ByteArrayInputStream(head.getBytes(ISO_8859_1));
        return new FilterInputStream(rest) {
            @Override
            public int read() throws IOException {
                return first.available() > 0 ? first.read() : super.read();
            }

            @Override
            public int read(byte[] buffer, int at, int length) throws IOException {
                return first.available() > 0 ? first.read(buffer, at, length) : super.read(buffer, at, length);
            }

            /** Never 0, or JDK 17's GZIPInputStream would take a pause between two members for the end. */
            @Override
            public int available() {
                return 1;
            }
        };
    }
}
