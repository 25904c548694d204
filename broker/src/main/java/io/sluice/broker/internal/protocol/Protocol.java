package io.sluice.broker.internal.protocol;

import io.sluice.broker.internal.session.PendingConnection;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.regex.Pattern;

/** One protocol of a running broker. For any thread. */
public interface Protocol {
    enum Recognition {
        YES,
        NO,
        NEED_MORE_BYTES;

        /** For a protocol whose first bytes fit a regular expression. */
        public static Recognition of(Pattern pattern, String start) {
            java.util.regex.Matcher matcher = pattern.matcher(start);
            return matcher.lookingAt() ? YES : matcher.hitEnd() ? NEED_MORE_BYTES : NO;
        }
    }

    /** The most that {@link #recognize} is shown. */
    int MAX_START_BYTES = 16;

    /** A protocol of these two methods. */
    static Protocol of(Function<String, Recognition> recognize, BiConsumer<PendingConnection, Runnable> install) {
        return new Protocol() {
            @Override
            public Recognition recognize(String start) {
                return recognize.apply(start);
            }

            @Override
            public void install(PendingConnection pending, Runnable detectInWebSocket) {
                install.accept(pending, detectInWebSocket);
            }
        };
    }

    /** Whether a connection that starts like this is its own. Each character stands for one byte. */
    Recognition recognize(String start);

    /** Whether clients may also speak it inside a WebSocket. */
    default boolean runsOverWebSocket() {
        return false;
    }

    /**
     * Adds its handlers to the channel. They are then given all input, from the first byte.
     *
     * @param detectInWebSocket for a protocol that can turn the connection into a WebSocket, to run once it has
     */
    void install(PendingConnection pending, Runnable detectInWebSocket);
}
