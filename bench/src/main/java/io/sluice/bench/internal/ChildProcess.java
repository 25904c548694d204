package io.sluice.bench.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.List;

/** A server that is started for a measurement, and does not outlive this JVM's orderly end. */
public final class ChildProcess implements AutoCloseable {
    private final Process process;
    private final Thread reaper;

    public ChildProcess(List<String> command) throws IOException {
        process = new ProcessBuilder(command).redirectErrorStream(true).start();
        reaper = new Thread(process::destroyForcibly);
        Runtime.getRuntime().addShutdownHook(reaper);
    }

    /** Waits for a line of output that holds the text, and returns what follows it there. */
    public String awaitLine(String text) throws IOException {
        BufferedReader output = process.inputReader(UTF_8);
        String last = "";
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            if (line.contains(text)) {
                return line.substring(line.indexOf(text) + text.length());
            }
            last = line;
        }
        throw new IOException("the broker ended before it was ready: " + last);
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(reaper);
        process.destroyForcibly().onExit().join();
    }
}
