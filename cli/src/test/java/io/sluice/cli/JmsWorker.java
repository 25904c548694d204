package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSRuntimeException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.qpid.jms.JmsConnectionFactory;

/** Keeps tokens going round a queue. Each transaction takes one, sends its successor, and writes two lines into a ledger. */
final class JmsWorker {
    private static final int TOKENS = 5;

    private final JmsConnectionFactory factory;
    private final AtomicLong commits = new AtomicLong();

    JmsWorker(String address) {
        factory = new JmsConnectionFactory("amqp://" + address);
        try (JMSContext context = factory.createContext()) {
            for (int token = 0; token < TOKENS; token++) {
                context.createProducer().send(context.createQueue("jms/tokens"), token + " 0");
            }
        }
    }

    /** It starts again whenever it loses the broker. */
    void work(BooleanSupplier goesOn) {
        while (goesOn.getAsBoolean()) {
            try (JMSContext context = factory.createContext(JMSContext.SESSION_TRANSACTED)) {
                JMSConsumer consumer = context.createConsumer(context.createQueue("jms/tokens"), "JMSPriority >= 0");
                while (goesOn.getAsBoolean()) {
                    step(context, consumer.receiveBody(String.class, 100));
                }
            } catch (JMSRuntimeException lost) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
            }
        }
    }

    /** Each token is there once, and the ledger has both lines for each of its steps and for no other. */
    void check() {
        try (JMSContext context = factory.createContext()) {
            List<String> tokens = drain(context, "jms/tokens");
            assertThat(tokens).hasSize(TOKENS);
            List<String> expected = tokens.stream()
                    .map(token -> token.split(" ", 2))
                    .flatMap(token -> IntStream.range(0, 2 * Integer.parseInt(token[1]))
                            .mapToObj(line -> token[0] + " " + line / 2))
                    .sorted()
                    .toList();
            assertThat(drain(context, "jms/ledger").stream().sorted().toList())
                    .isEqualTo(expected)
                    .isNotEmpty()
                    .hasSizeGreaterThanOrEqualTo(2 * commits.intValue());
        }
    }

    private void step(JMSContext context, String token) {
        if (token != null) {
            String[] parts = token.split(" ", 2);
            context.createProducer()
                    .send(context.createQueue("jms/ledger"), token)
                    .setPriority(token.length() % 9)
                    .send(context.createQueue("jms/tokens"), parts[0] + " " + (Integer.parseInt(parts[1]) + 1))
                    .send(context.createQueue("jms/ledger"), token);
            context.commit();
            commits.incrementAndGet();
        }
    }

    private static List<String> drain(JMSContext context, String queue) {
        JMSConsumer consumer = context.createConsumer(context.createQueue(queue));
        return Stream.generate(() -> consumer.receiveBodyNoWait(String.class))
                .takeWhile(Objects::nonNull)
                .toList();
    }
}
