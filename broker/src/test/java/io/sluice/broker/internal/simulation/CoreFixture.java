package io.sluice.broker.internal.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueInfo;
import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.queue.QueueSpec;
import io.sluice.broker.internal.rule.RuleSettings;
import io.sluice.broker.internal.security.Secret;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UsersFile;
import io.sluice.broker.internal.server.CoreSettings;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.sets.FilterSets;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.broker.internal.store.StoreSettings;
import io.sluice.broker.internal.store.StoredFilter;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.syntax.TopicPattern;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A broker with three users and a history of {@code kept/#}, whose core is called directly. */
abstract class CoreFixture {
    static final User ROOT = UsersFile.user("root", List.of(), List.of(), true);
    static final User ANN = UsersFile.user("ann", List.of("#"), List.of("#"), false);
    static final User BOB = UsersFile.user("bob", List.of(), List.of("open/#", "kept/open"), false);
    static final long MAX_BACKLOG_BYTES = 1 << 20;
    static final Duration ACK_TIMEOUT = Duration.ofSeconds(30);

    /** What a small event on a topic of one letter counts for in a backlog. */
    static final int EVENT_BYTES = 40;

    @TempDir
    Path folder;

    @AutoClose
    EmbeddedBroker broker;

    EmbeddedSession publisher;

    @BeforeEach
    void start() throws IOException {
        startWith(100_000);
    }

    void startWith(long maxSubscriptions) throws IOException {
        if (broker != null) {
            broker.close();
        }
        Secret unused = new Secret("pbkdf2-sha512:210000:" + "A".repeat(22) + ":" + "A".repeat(43));
        Path users = folder.resolve("users");
        UsersFile.write(
                users,
                Stream.of(ROOT, ANN, BOB)
                        .map(user -> new UsersFile.Account(user, unused))
                        .toList());
        Duration day = Duration.ofDays(1);
        broker = new EmbeddedBroker(
                new CoreSettings(
                        new Limits(
                                1 << 20,
                                8 << 20,
                                256 << 20,
                                day,
                                day,
                                1000,
                                maxSubscriptions,
                                256 << 20,
                                1 << 20,
                                1 << 20,
                                1 << 30),
                        new StoreSettings(Duration.ZERO, 1L << 40, 0),
                        new QueuePolicy(
                                histories()
                                        .map(pattern ->
                                                new QueuePolicy.History(TopicPattern.parse(pattern), day, 1 << 30))
                                        .toList(),
                                List.of(),
                                MAX_BACKLOG_BYTES,
                                ACK_TIMEOUT,
                                5,
                                day),
                        ruleSettings()),
                users);
        publisher = broker.session(ROOT);
    }

    RuleSettings ruleSettings() {
        return RuleSettings.DEFAULT;
    }

    Stream<String> histories() {
        return Stream.of("kept/#");
    }

    /** Kills the broker, and loses what it had not synced. */
    void cutPower() throws IOException {
        broker.store().rollBackTo(broker.store().syncedWrites());
        broker.crash();
        publisher = broker.session(ROOT);
    }

    FilterSets sets() {
        return broker.core().sets;
    }

    QueueAdmin queues() {
        return broker.core().queueAdmin;
    }

    <T> T await(CompletableFuture<T> future) {
        broker.runUntilIdle();
        return EmbeddedSession.resultOf(future);
    }

    void pass(long millis) {
        broker.runFor(Duration.ofMillis(millis));
    }

    static StoredFilter filter(String id, String where) {
        return new StoredFilter(id, "#", where, "", 0);
    }

    boolean put(String id, String where) {
        return await(sets().put(ANN, "s", filter(id, where))).isNew();
    }

    /** Makes Ann's queue {@code q}. */
    void create(QueueSpec spec) {
        assertThat(await(queues().create(ANN, "q", spec, null)).isNew()).isTrue();
    }

    QueueInfo info() {
        return await(queues().get(ANN, "q"));
    }

    EmbeddedSession worker(int window) {
        return broker.session(ANN).join("q", window);
    }

    EmbeddedSession subscriber(String topicPattern) {
        return broker.session(ROOT).subscribe(new SubscriptionSpec(EmbeddedSession.ID, topicPattern, "", null));
    }

    static QueueSpec group(String topicPattern, QueueSettings settings) {
        return new QueueSpec(false, topicPattern, "", null, settings);
    }

    static QueueSpec exclusive(String topicPattern, QueueSettings settings) {
        return new QueueSpec(true, topicPattern, "", null, settings);
    }

    static QueueSpec throughSet(String topicPattern, QueueSettings settings) {
        return new QueueSpec(false, topicPattern, "", "s", settings);
    }

    static QueueSettings holding(long bytes, boolean dropsOldest) {
        return new QueueSettings(bytes, dropsOldest, 0, 0, 0, 0, 0, null);
    }

    static QueueSettings retrying(long firstMillis, long longestMillis, int maxTries) {
        return new QueueSettings(0, false, 0, 0, firstMillis, longestMillis, maxTries, null);
    }

    static void assertRefused(Runnable call, Code code, String reason) {
        assertThatThrownBy(call::run)
                .hasMessageContaining(reason)
                .isInstanceOfSatisfying(
                        SluiceException.class, e -> assertThat(e.code()).isEqualTo(code));
    }
}
