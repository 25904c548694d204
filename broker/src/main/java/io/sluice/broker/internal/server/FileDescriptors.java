package io.sluice.broker.internal.server;

import com.sun.management.UnixOperatingSystemMXBean;
import io.sluice.broker.internal.runtime.Log;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.SocketChannel;
import java.security.NoSuchAlgorithmException;
import java.time.ZoneId;
import java.util.UUID;
import java.util.logging.Logger;
import javax.crypto.SecretKeyFactory;

/**
 * Prepares the process for running out of file descriptors. Parts of the JDK open a file when they are first used, and
 * if that fails, they stay broken for the life of the process.
 */
final class FileDescriptors {

    /** RocksDB keeps up to 512 tables open. The rest is for its logs, the listeners and the event loops. */
    private static final int MAX_RESERVE = 512 + 128;

    /** Under a low limit, the reserve is only one in this many of the free descriptors. */
    private static final int RESERVE_DIVISOR = 4;

    private final long limit;
    private final int room;

    private FileDescriptors(long limit, long open) {
        this.limit = limit;
        this.room = roomForConnections(limit, open);
    }

    /** Call it before listening. */
    static FileDescriptors prepare() {
        loadLazyParts();
        if (ModuleLayer.boot().findModule("jdk.management").isPresent()
                && ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean system) {
            return new FileDescriptors(system.getMaxFileDescriptorCount(), system.getOpenFileDescriptorCount());
        }
        return new FileDescriptors(-1, 0);
    }

    /** How many sockets may be open at a time, with a reserve left for the data folder. */
    int maxSockets() {
        return room;
    }

    void warnIfTooFewFor(int maxConnections, int setAside) {
        if (maxConnections > room - setAside) {
            Log.warn("max-connections is " + maxConnections + ", but the limit of " + limit
                    + " open files leaves room for " + (room - setAside)
                    + " connections; raise it with ulimit -n, or lower max-connections");
        }
    }

    /** A negative limit stands for none. */
    static int roomForConnections(long limit, long open) {
        if (limit < 0) {
            return Integer.MAX_VALUE;
        }
        long free = limit - open;
        return (int) Math.max(1, Math.min(Integer.MAX_VALUE, free - Math.min(MAX_RESERVE, free / RESERVE_DIVISOR)));
    }

    private static void loadLazyParts() {
        // A log line needs the logging configuration, its handlers, and for its time the time zone database.
        Logger.getLogger("").getHandlers();
        var unusedRules = ZoneId.systemDefault().getRules();
        // Generated ids and TLS need the security configuration and the system's source of randomness.
        var unusedId = UUID.randomUUID();
        try {
            // Checking a password needs the cryptography policy.
            SecretKeyFactory.getInstance("PBKDF2WithHmacSHA512");
            // Closing a channel needs a descriptor that the JDK sets aside the first time.
            SocketChannel.open().close();
            // The search opens each jar on the class path. The JDK skips for good a jar that once failed to open.
            ClassLoader loader = FileDescriptors.class.getClassLoader();
            if (loader != null) {
                var unusedResource = loader.getResource("io/sluice/broker/no-such-resource");
            }
        } catch (IOException | NoSuchAlgorithmException e) {
            // Whatever needs the part that is missing will report it.
        }
    }
}
