package io.sluice.broker;

import static io.sluice.client.SubscribeOptions.durable;
import static io.sluice.client.SubscribeOptions.fromEarliest;
import static io.sluice.client.SubscribeOptions.group;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GroupTest extends StoreFixture {
    @Test
    void eachEventGoesToOneMemberAndABusyOneGetsNoMore() throws Exception {
        SluiceClient publisher = restart(storing());
        BlockingQueue<Message> stuck = new LinkedBlockingQueue<>();
        client().subscribe("#", "n >= 0", group("g").manualAck().window(2), stuck::add);
        publish(publisher, "t", -5, 2);
        assertThat(List.of(number(next(stuck)), number(next(stuck)))).containsExactly(0, 1);
        client().subscribe("#", "n>=0", group("g"), got::add);
        client().subscribe("#", "(n >= 0)", group("g"), got::add);
        publish(publisher, "t", 2, 2000);

        List<Message> messages = take(1998);
        assertThat(messages.stream().map(StoreFixture::number).sorted().toList())
                .isEqualTo(range(2, 2000));
        assertThat(messages.stream().map(Message::subscriptions).distinct()).hasSize(2);
        assertThat(stuck).isEmpty();
    }

    @Test
    void anotherFilterOrKindUnderTheNameIsRefused() throws Exception {
        SluiceClient client = restart(storing());
        client.subscribe("#", "n = 1", group("g"), got::add);
        assertRefused(() -> client.subscribe("#", "n = 2", group("g"), got::add), Code.CONFLICT, "the filter n = 1");
        assertRefused(() -> client.subscribe("t", "n = 1", group("g"), got::add), Code.CONFLICT, "the pattern #");
        assertRefused(
                () -> client.subscribe("#", "n = 1", durable("g"), got::add), Code.CONFLICT, "in use by the group 'g'");
        publish(client, "t", 0, 3);
        catchUp(client);
        assertThat(got).extracting(StoreFixture::number).containsExactly(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"leaves", "vanishes", "times out", "declines"})
    void whatAMemberDoesNotAcknowledgeGoesToAnother(String fate) throws Exception {
        SluiceClient first = restart(storing().ackTimeout(Duration.ofMillis(fate.equals("times out") ? 500 : 100_000)));
        BlockingQueue<Message> held = new LinkedBlockingQueue<>();
        Subscription member = first.subscribe("#", "", group("g").manualAck(), held::add);
        publish(first, "t", 7, 8);
        Message message = next(held);
        client().subscribe("#", "", group("g"), got::add);
        switch (fate) {
            case "leaves" -> member.unsubscribe();
            case "vanishes" -> first.close();
            case "declines" -> message.nack();
            default -> {}
        }
        Message again = next(got);
        assertThat(List.of(again.offset(), again.isRedelivered())).containsExactly(message.offset(), true);
    }

    @Test
    void afterItsTriesAnEventIsADeadLetterEvenAcrossARestart() throws Exception {
        SluiceClient first = restart(storing().maxTries(3));
        first.subscribe("#", "", group("g").manualAck(), got::add);
        first.publish(Message.of("jobs", "{\"n\":1}").withHeader("k", "v"));
        next(got).nack();
        next(got);
        catchUp(first);

        SluiceClient second = restart(storing().maxTries(3));
        BlockingQueue<Message> dead = new LinkedBlockingQueue<>();
        second.subscribe("dead-letter/g", "", dead::add);
        second.subscribe("#", "", group("g"), message -> {
            got.add(message);
            throw new IllegalStateException("cannot do it");
        });
        assertThat(next(dead).headers())
                .isEqualTo(Map.of(
                        "k",
                        "v",
                        "sluice-topic",
                        "jobs",
                        "sluice-offset",
                        "1",
                        "sluice-reason",
                        "rejected",
                        "sluice-tries",
                        "3"));
        catchUp(second);
        assertThat(got).hasSize(2);
        got.clear();

        SluiceClient third = restart(storing());
        third.subscribe("#", "", group("g"), got::add);
        third.subscribe("dead-letter/#", "", fromEarliest(), got::add);
        catchUp(third);
        assertThat(got).extracting(Message::topic).containsExactly("dead-letter/g");
    }

    @Test
    void unsubscribingCostsNoTry() throws Exception {
        SluiceClient client = restart(storing().maxTries(1));
        for (int i = 0; i < 3; i++) {
            Subscription member = client.subscribe("#", "", group("g").manualAck(), got::add);
            publish(client, "t", i, 1);
            assertThat(next(got).topic()).isEqualTo("t");
            member.unsubscribe();
        }
    }

    @Test
    void twoEventsOnTheirLastTryDoNotBlockTheRest() throws Exception {
        SluiceClient watcher = restart(storing());
        watcher.subscribe("t", "", group("g").manualAck(), message -> {}).unsubscribe();
        publish(watcher, "t", 0, 10);
        for (int crashes = 0; crashes < 4; crashes++) {
            try (SluiceClient crashing = client()) {
                crashing.subscribe("t", "", group("g").manualAck().window(2), got::add);
                take(2);
            }
        }
        watcher.subscribe("t", "", group("g").window(2), got::add);
        assertThat(takeNumbers(10)).containsExactlyInAnyOrderElementsOf(range(0, 10));
    }

    @Test
    void anEventThatCrashesItsMembersTakesNoOthersWithIt() throws Exception {
        SluiceClient watcher = restart(storing().maxTries(2));
        watcher.subscribe("t", "", group("g").manualAck(), message -> {}).unsubscribe();
        publish(watcher, "t", 0, 5);
        BlockingQueue<Message> dead = new LinkedBlockingQueue<>();
        watcher.subscribe("dead-letter/g", "", dead::add);
        for (int sent : List.of(5, 1)) {
            try (SluiceClient crashing = client()) {
                crashing.subscribe("t", "", group("g").manualAck(), got::add);
                take(sent);
            }
        }
        assertThat(number(next(dead))).isZero();
        watcher.subscribe("t", "", group("g"), got::add);
        assertThat(takeNumbers(4)).isEqualTo(range(1, 5));
    }
}
