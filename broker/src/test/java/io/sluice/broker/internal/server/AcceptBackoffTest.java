package io.sluice.broker.internal.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;

class AcceptBackoffTest {
    private final EmbeddedChannel listener = new EmbeddedChannel(new AcceptBackoff());

    private void failToAccept() {
        listener.pipeline().fireExceptionCaught(new IOException("Too many open files"));
        assertThat(listener.config().isAutoRead()).isFalse();
        listener.advanceTimeBy(1, TimeUnit.SECONDS);
        listener.runScheduledPendingTasks();
        assertThat(listener.config().isAutoRead()).isTrue();
    }

    @Test
    void eachFailurePausesTheListenerAndEachRunOfThemIsLoggedOnce() {
        List<Object> lines = new ArrayList<>();
        Logger log = Logger.getLogger("io.sluice.broker");
        log.setFilter(entry -> !lines.addAll(List.of(entry.getParameters())));
        try {
            listener.freezeTime();
            failToAccept();
            failToAccept();
            assertThat(listener.writeInbound("a connection")).isTrue();
            failToAccept();
        } finally {
            log.setFilter(null);
        }
        String line = "cannot accept connections, and will try again each second: Too many open files";
        assertThat(lines).containsExactly(line, line);
    }
}
