package io.sluice.bench.internal;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Kills a broker that has a fleet of MQTT devices, each with its own token, a stored session, a will and a backlog. Then
 * it times their return, from the start of the new process, while other clients send wrong passwords without pause.
 */
final class FleetSuite {
    /** A million subscriptions, the default, stand for 10,000 devices. */
    private static final int SUBSCRIPTIONS_PER_DEVICE = 100;

    private static final int BACKLOG = 10;
    private static final int GUESSERS = 16;
    private static final String PASSWORD = "the operator's password";

    private final SluiceBroker build;
    private final List<String> options;
    private final Map<String, String> tokens = new LinkedHashMap<>();
    private final List<Device> devices = new ArrayList<>();

    private FleetSuite(SluiceBroker build, Path folder) {
        this.build = build;
        this.options = List.of(
                "--data",
                folder.resolve("data").toString(),
                "--users",
                folder.resolve("users").toString());
    }

    static void run(Setup setup, Report report) throws Exception {
        Table table = new Table(
                "fleet",
                "MQTT devices after the broker is killed, with " + BACKLOG + " events each and " + GUESSERS
                        + " clients guessing passwords",
                "devices",
                "listening, s",
                "all back, s",
                "operator's login, s",
                "wrong passwords");
        try (ScratchFolder folder = ScratchFolder.create()) {
            FleetSuite fleet = new FleetSuite(setup.builds("fleet").get(0), folder.path());
            fleet.makeUsers(folder.path(), setup.fraction(SUBSCRIPTIONS_PER_DEVICE));
            fleet.measure(setup.chosenRounds().orElse(3), row -> report.add(table, row));
        }
        report.finish(table);
    }

    private void makeUsers(Path folder, int count) throws IOException, InterruptedException {
        String users = folder.resolve("users").toString();
        Path names = Files.write(
                folder.resolve("names"),
                IntStream.range(0, count).mapToObj(i -> "device-" + i).toList());
        try (ChildProcess passwd = build.runWithoutEngine(
                "passwd",
                List.of(
                        users,
                        "--names",
                        names.toString(),
                        "--token",
                        "--publish",
                        "devices/{user}/#",
                        "--subscribe",
                        "devices/{user}/#",
                        "--subscribe",
                        "fleet",
                        "--max-connections",
                        "1"))) {
            for (int i = 0; i < count; i++) {
                tokens.put("device-" + i, passwd.awaitLine("device-" + i + "\t"));
            }
        }
        for (String admin : List.of("operator", "guessed")) {
            try (ChildProcess passwd = build.runWithoutEngine("passwd", List.of(users, admin, "--admin"))) {
                passwd.type(PASSWORD + "\n");
                check(passwd.endsWithin(Duration.ofMinutes(1)), "passwd did not end");
            }
        }
    }

    private void measure(int rounds, Consumer<Object[]> rows) throws Exception {
        SluiceBroker.Connections broker = build.start(options);
        try {
            connectAll(broker.address());
            for (Device device : devices) {
                device.subscribe(device.topic("command"), "fleet");
            }
            for (Device device : devices) {
                device.read();
            }
            for (int round = 0; round < rounds; round++) {
                sendBacklogs(broker.address(), round * BACKLOG);
                broker.process().handle().destroyForcibly();
                broker.process().handle().onExit().join();
                broker.close();
                closeAll();
                long start = System.nanoTime();
                broker = build.start(options);
                rows.accept(timeReturn(broker.address(), round * BACKLOG, start));
            }
        } finally {
            broker.close();
            closeAll();
        }
    }

    /** Events for each device and for all, in turn. The devices do not read them, so they are in flight at the kill. */
    private void sendBacklogs(String address, int first) {
        try (SluiceClient operator = logIn(address)) {
            for (int n = first; n < first + BACKLOG; n += 2) {
                for (Device device : devices) {
                    operator.send(Message.of(device.topic("command"), Integer.toString(n)));
                }
                operator.send(Message.of("fleet", Integer.toString(n + 1)));
            }
            operator.flush();
        }
    }

    private Object[] timeReturn(String address, int first, long start) throws Exception {
        double listening = secondsSince(start);
        AtomicBoolean isOver = new AtomicBoolean();
        AtomicLong guesses = new AtomicLong();
        for (int i = 0; i < GUESSERS; i++) {
            String victim = i % 2 == 0 ? "guessed" : "device-" + i;
            Daemon.start("guesser", () -> guess(address, victim, guesses, isOver));
        }
        try {
            Future<Double> login = Daemon.submit("operator", () -> {
                // By then the guesses are queueing.
                while (guesses.get() < GUESSERS && !isOver.get()) {
                    Thread.sleep(1);
                }
                long asked = System.nanoTime();
                logIn(address).close();
                return secondsSince(asked);
            });
            connectAll(address);
            takeBacklogs(first);
            return new Object[] {devices.size(), listening, secondsSince(start), login.get(), guesses.get()};
        } finally {
            isOver.set(true);
        }
    }

    private void connectAll(String address) throws IOException {
        for (Map.Entry<String, String> token : tokens.entrySet()) {
            devices.add(new Device(address, token.getKey(), token.getValue()));
        }
        for (Device device : devices) {
            check(device.awaitConnAck(), "the broker refused a device");
        }
    }

    /** Each must get its own events once and in order. It is back when the broker has stored that it is online. */
    private void takeBacklogs(int first) throws IOException {
        for (Device device : devices) {
            for (int n = first; n < first + BACKLOG; n++) {
                check(device.take().equals(Integer.toString(n)), "a device's backlog is not what was sent");
            }
            device.sayOnline();
        }
        for (Device device : devices) {
            check(device.read().remaining() == Short.BYTES, "a device got more than its backlog");
        }
    }

    private void closeAll() throws IOException {
        for (Device device : devices) {
            device.close();
        }
        devices.clear();
    }

    private static long guess(String address, String name, AtomicLong guesses, AtomicBoolean isOver)
            throws IOException {
        while (!isOver.get()) {
            try (Device guesser = new Device(address, name, "guess " + guesses.incrementAndGet())) {
                check(!guesser.awaitConnAck(), "a wrong password was taken");
            }
        }
        return guesses.get();
    }

    private static SluiceClient logIn(String address) {
        return SluiceClient.builder(address)
                .login("operator", PASSWORD)
                .reconnect(false)
                .connect();
    }

    private static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    private static void check(boolean holds, String fault) {
        if (!holds) {
            throw new IllegalStateException(fault);
        }
    }
}
