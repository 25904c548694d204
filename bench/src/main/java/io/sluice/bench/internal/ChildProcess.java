package io.sluice.bench.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A server that is started for a measurement, and does not outlive this JVM's orderly end. */
public final class ChildProcess implements AutoCloseable {
    private final Process process;
    private final Thread reaper;
    private volatile String lastLine = "";

    public ChildProcess(List<String> command) throws IOException {
        process = new ProcessBuilder(command).redirectErrorStream(true).start();
        reaper = new Thread(process::destroyForcibly);
        Runtime.getRuntime().addShutdownHook(reaper);
    }

    /** Waits for a line of output that holds the text, and returns what follows it there. */
    public String awaitLine(String text) throws IOException {
        return awaitLine(text, line -> {});
    }

    /** As {@link #awaitLine(String)}, and shows the lines before that one to {@code earlier}. */
    String awaitLine(String text, Consumer<String> earlier) throws IOException {
        BufferedReader output = process.inputReader(UTF_8);
        String last = "";
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            if (line.contains(text)) {
                return line.substring(line.indexOf(text) + text.length());
            }
            last = line;
            earlier.accept(line);
        }
        throw new IOException("the process ended before it was ready: " + last);
    }

    public void type(String text) throws IOException {
        type(text.getBytes(UTF_8));
    }

    void type(byte[] bytes) throws IOException {
        process.getOutputStream().write(bytes);
        process.getOutputStream().flush();
    }

    /** Waits until it has printed so many more bytes. A pipe cannot seek, so they are read. */
    void skipOutput(long bytes) throws IOException {
        byte[] buffer = new byte[64 << 10];
        for (long left = bytes; left > 0; ) {
            int read = process.getInputStream().read(buffer, 0, (int) Math.min(left, buffer.length));
            if (read < 0) {
                throw new EOFException("the process ended");
            }
            left -= read;
        }
    }

    ProcessHandle handle() {
        return process.toHandle();
    }

    /** Reads the rest of the output on a thread, since a process stops when nobody empties its pipe. */
    public void drainOutput() {
        Daemon.start("child-output", () -> {
            process.inputReader(UTF_8)
                    .lines()
                    .filter(line -> line.matches("\\S.*"))
                    .forEach(line -> lastLine = line);
            return process;
        });
    }

    /** The last line that was drained, other than those of a stack trace. */
    String lastLine() {
        return lastLine;
    }

    boolean endsWithin(Duration time) throws InterruptedException {
        return process.waitFor(time.toNanos(), TimeUnit.NANOSECONDS);
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(reaper);
        process.destroyForcibly().onExit().join();
    }
}
