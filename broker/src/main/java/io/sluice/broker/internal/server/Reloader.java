package io.sluice.broker.internal.server;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.runtime.Log;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Loads settings again when their files change, and on request. It polls, because a watch on a folder misses files that are
 * replaced behind a link, as Kubernetes and certbot do it.
 */
final class Reloader implements AutoCloseable {
    private static final long POLL_MILLIS = 200;

    /** Reads files and applies them. Returns what to log. If it throws, nothing has changed. */
    interface Step {
        String reload() throws IOException;
    }

    private static final class Watch {
        final String what;
        final List<Path> files;
        final Step step;
        List<?> loaded;
        List<?> lastSeen;

        @Nullable
        String error;

        Watch(String what, List<Path> files, List<?> loaded, Step step) {
            this.what = what;
            this.files = files;
            this.step = step;
            this.loaded = loaded;
            this.lastSeen = loaded;
        }
    }

    private final Meters meters;
    private final List<Watch> watches = new ArrayList<>();

    /** Its thread starts with the first watch. */
    private final ScheduledExecutorService poller =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("sluice-reload", true));

    Reloader(Meters meters) {
        this.meters = meters;
    }

    /** What tells whether the files have changed. */
    static List<?> stampOf(List<Path> files) {
        return files.stream().map(Reloader::stampOf).toList();
    }

    /** {@code loaded} is the files' {@link #stampOf stamp} from before they were first read. */
    synchronized void watch(String what, List<Path> files, List<?> loaded, Step step) {
        if (files.isEmpty()) {
            return;
        }
        if (watches.isEmpty()) {
            Future<?> unused =
                    poller.scheduleWithFixedDelay(this::poll, POLL_MILLIS, POLL_MILLIS, TimeUnit.MILLISECONDS);
        }
        watches.add(new Watch(what, files, loaded, step));
    }

    /** Reloads all that it can, and throws if that is not everything. */
    synchronized void reload() throws IOException {
        watches.forEach(watch -> reload(watch, stampOf(watch.files)));
        if (meters.reloadError != null) {
            throw new IOException(meters.reloadError);
        }
    }

    @Override
    public void close() {
        poller.shutdownNow();
    }

    /** Files must be the same twice in a row, so that one which is being written is not taken for a short one. */
    private synchronized void poll() {
        for (Watch watch : watches) {
            List<?> stamp = stampOf(watch.files);
            if (!stamp.equals(watch.loaded) && stamp.equals(watch.lastSeen)) {
                reload(watch, stamp);
            }
            watch.lastSeen = stamp;
        }
    }

    private void reload(Watch watch, List<?> stamp) {
        watch.loaded = stamp;
        try {
            Log.info("reloaded " + watch.what + ": " + Log.oneLine(watch.step.reload()));
            watch.error = null;
        } catch (IOException | RuntimeException e) {
            watch.error = Log.oneLine(String.valueOf(e.getMessage()));
            Log.warn("keeping " + watch.what + " as they were: " + watch.error);
        }
        meters.reloads.add(watch.error == null ? "done" : "failed", 1);
        meters.reloadError = watches.stream()
                .map(each -> each.error)
                .filter(Objects::nonNull)
                .reduce((one, other) -> one + "; " + other)
                .orElse(null);
    }

    private static Object stampOf(Path file) {
        try {
            BasicFileAttributes now = Files.readAttributes(file, BasicFileAttributes.class);
            return Arrays.asList(now.fileKey(), now.lastModifiedTime(), now.size(), Files.isReadable(file));
        } catch (IOException gone) {
            return "gone";
        }
    }
}
