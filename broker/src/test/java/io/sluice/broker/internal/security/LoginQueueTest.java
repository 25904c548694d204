package io.sluice.broker.internal.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.runtime.SystemClock;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class LoginQueueTest {
    private final List<Runnable> workers = new ArrayList<>();
    private final LoginQueue queue = new LoginQueue(workers::add, 1, Duration.ZERO, new SystemClock());
    private final List<String> checked = new ArrayList<>();

    private CompletableFuture<Login> submit(String address, String name) throws UnknownHostException {
        return queue.submit(InetAddress.getByName(address), name, () -> {
            checked.add(address + " " + name);
            return Login.of(User.NOBODY, null);
        });
    }

    private int placeOf(String check) {
        workers.forEach(Runnable::run);
        return checked.indexOf(check);
    }

    @Test
    void aFloodFromOneAddressWaitsBehindAnotherAddressForTheSameName() throws Exception {
        for (int i = 0; i < 100; i++) {
            CompletableFuture<?> unused = submit("2001:db8::" + i, "ops");
        }
        CompletableFuture<Login> own = submit("10.0.0.2", "ops");
        assertThat(placeOf("10.0.0.2 ops")).isLessThan(2);
        assertThat(own).isCompleted();
    }

    @Test
    void aFloodForOneNameWaitsBehindAnotherNameAtTheSameAddress() throws Exception {
        for (int i = 0; i < 100; i++) {
            CompletableFuture<?> unused = submit("10.0.0.1", "fleet");
        }
        CompletableFuture<Login> own = submit("10.0.0.1", "ops");
        assertThat(placeOf("10.0.0.1 ops")).isLessThan(2);
        assertThat(own).isCompleted();
    }

    @Test
    void whileOthersLogInARepeatedGuessWaitsAndANewcomerDoesNot() throws Exception {
        ExecutorService thread = Executors.newSingleThreadExecutor();
        LoginQueue pausing = new LoginQueue(thread, 1, Duration.ofDays(1), new SystemClock());
        Supplier<Login> wrong = () -> {
            throw Login.refusal("wrong");
        };
        InetAddress address = InetAddress.getByName("10.0.0.1");
        try {
            pausing.onOtherLogin();
            assertThat(pausing.submit(address, "fleet", wrong)).failsWithin(Duration.ofMinutes(1));
            CompletableFuture<Login> repeated = pausing.submit(address, "fleet", wrong);

            assertThat(pausing.submit(address, "ops", () -> Login.of(User.NOBODY, null)))
                    .succeedsWithin(Duration.ofMinutes(1));
            assertThat(repeated).isNotDone();
        } finally {
            thread.shutdownNow();
        }
    }

    @Test
    void aFullQueueRefusesTheFloodAndNotTheNewcomer() throws Exception {
        List<CompletableFuture<Login>> flood = new ArrayList<>();
        for (int i = 0; i < LoginQueue.MAX_WAITING; i++) {
            flood.add(submit("10.0.0.1", "fleet"));
        }
        assertThat(submit("10.0.0.2", "ops")).isNotDone();
        assertThat(flood.stream().filter(CompletableFuture::isCompletedExceptionally))
                .hasSize(1);
        assertThat(placeOf("10.0.0.2 ops")).isLessThan(2);
    }
}
