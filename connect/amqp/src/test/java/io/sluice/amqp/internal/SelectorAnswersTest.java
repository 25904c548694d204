package io.sluice.amqp.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.Broker;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Seeded selectors over seeded messages, on both brokers. They keep clear of the differences that docs/jms.md lists. A longer run is {@code -Dsluice.selectors=20000}. */
@Tag("slow")
class SelectorAnswersTest {
    private static final int SELECTORS = Integer.getInteger("sluice.selectors", 600);
    private static final int MESSAGES = 40;
    /** Artemis cannot compare a byte or a short with most other numbers. */
    private static final List<Object> NUMBERS = List.of(1, 2, 3, -7, 8L, 0, 2.5, 0.25f, 1.1f, 3_000_000_000L);

    private static final List<String> NUMBER_LITERALS =
            List.of("1", "2", "3", "-7", "010", "0x8", "0", "2.5", ".25", "1.1", "25E-1", "8L", "3000000000");
    private static final List<String> TEXTS = List.of("", "a", "ab", "a_b", "it's", "1", "true", "é");

    private final Random random = new Random(Long.getLong("sluice.seed", 1));

    @Test
    @Timeout(1200)
    void bothBrokersGiveTheSameAnswers(@TempDir Path data) throws Exception {
        List<Map<String, Object>> messages =
                Stream.generate(this::properties).limit(MESSAGES).toList();
        List<String> selectors =
                Stream.generate(() -> condition(2)).limit(SELECTORS).toList();
        try (Broker sluice = Brokers.sluice(data).start();
                Brokers.Artemis artemis = Brokers.Artemis.start()) {
            List<List<Integer>> ours = answers(sluice.address(), selectors, messages);
            List<List<Integer>> theirs = answers(artemis.address(), selectors, messages);

            List<String> differences = new ArrayList<>();
            for (int i = 0; i < SELECTORS; i++) {
                for (int n = 0; n < MESSAGES; n++) {
                    if (ours.get(i).contains(n) != theirs.get(i).contains(n)) {
                        differences.add(
                                selectors.get(i) + " is " + ours.get(i).contains(n) + " here on " + messages.get(n));
                        break;
                    }
                }
            }
            assertThat(differences.stream()
                            .sorted(Comparator.comparing(String::length))
                            .limit(25))
                    .isEmpty();
            assertThat(ours.stream().filter(matches -> !matches.isEmpty() && matches.size() < MESSAGES))
                    .hasSizeGreaterThan(SELECTORS / 3);
        }
    }

    private static List<List<Integer>> answers(
            String address, List<String> selectors, List<Map<String, Object>> messages) throws JMSException {
        try (Connection connection = new JmsConnectionFactory("amqp://" + address).createConnection()) {
            connection.start();
            Session session = connection.createSession();
            Topic topic = session.createTopic("t");
            List<MessageConsumer> consumers = new ArrayList<>();
            for (String selector : selectors) {
                consumers.add(session.createConsumer(topic, "last OR (" + selector + ")"));
            }
            MessageProducer producer = session.createProducer(topic);
            for (int n = 0; n <= messages.size(); n++) {
                Message message = session.createMessage();
                for (var each : (n < messages.size() ? messages.get(n) : Map.<String, Object>of()).entrySet()) {
                    message.setObjectProperty(each.getKey(), each.getValue());
                }
                message.setIntProperty("number", n);
                message.setBooleanProperty("last", n == messages.size());
                message.setJMSType(TEXTS.get(1 + n % 3));
                message.setJMSCorrelationID(TEXTS.get(1 + n % 4));
                producer.send(message, DeliveryMode.PERSISTENT, 4, 0);
            }
            List<List<Integer>> answers = new ArrayList<>();
            for (MessageConsumer consumer : consumers) {
                List<Integer> numbers = new ArrayList<>();
                for (int n; (n = JmsFixture.next(consumer).getIntProperty("number")) < messages.size(); ) {
                    numbers.add(n);
                }
                answers.add(numbers);
            }
            return answers;
        }
    }

    /** n and m are numbers, s and t texts, b a boolean, and x of any type. Each may be missing. */
    private Map<String, Object> properties() {
        Map<String, Object> all = new TreeMap<>(Map.of(
                "n",
                pick(NUMBERS),
                "m",
                pick(NUMBERS),
                "s",
                pick(TEXTS),
                "t",
                pick(TEXTS),
                "b",
                random.nextBoolean(),
                "x",
                pick(List.of(pick(NUMBERS), pick(TEXTS), random.nextBoolean()))));
        all.keySet().removeIf(name -> random.nextInt(5) == 0);
        return all;
    }

    private String condition(int depth) {
        return switch (random.nextInt(depth == 0 ? 9 : 15)) {
            case 0, 1 -> comparison(number(1), pick(List.of("=", "<>", "<", "<=", ">", ">=")), number(1));
            case 2 -> number(0) + not() + " BETWEEN " + pick(NUMBER_LITERALS) + " AND " + pick(NUMBER_LITERALS);
            case 3 -> comparison(textName(), pick(List.of("=", "<>")), pick(List.of("t", text())));
            case 4 -> textName() + not() + " IN (" + text() + ", " + text() + ")";
            case 5 -> textName() + not() + " LIKE " + pick(List.of("'a%'", "'_'", "'%b'", "'a!_%' ESCAPE '!'", "'%'"));
            case 6 -> pick(List.of("n", "s", "b", "x")) + " IS" + not() + " NULL";
            case 7 -> pick(List.of("b", "b = TRUE", comparison("b", "<>", "FALSE")));
            case 8 ->
                "x" + pick(List.of(" = " + text(), " = " + pick(NUMBER_LITERALS), " > 1", " = TRUE", " LIKE '1%'"));
            case 9, 10 -> "NOT (" + condition(depth - 1) + ")";
            case 11, 12 -> "(" + condition(depth - 1) + " AND " + condition(depth - 1) + ")";
            default -> "(" + condition(depth - 1) + " OR " + condition(depth - 1) + ")";
        };
    }

    /** In Artemis two missing values are equal, and one differs from any value. JMS has both as unknown, so they are kept out. */
    private static String comparison(String left, String operator, String right) {
        String test = left + " " + operator + " " + right;
        return operator.matches("=|<>")
                ? Pattern.compile("\\b[bnmst]\\b")
                        .matcher(test.replaceAll("'.*'", ""))
                        .results()
                        .map(name -> name.group() + " IS NOT NULL AND ")
                        .collect(Collectors.joining("", "(", test + ")"))
                : test;
    }

    private String number(int depth) {
        return switch (random.nextInt(depth == 0 ? 3 : 6)) {
            case 0, 1 -> pick(List.of("n", "m"));
            case 2 -> depth == 0 ? "n" : pick(NUMBER_LITERALS);
            case 3 -> number(0) + pick(List.of(" + ", " - ", " * ")) + pick(List.of("m", "2", "0.5"));
            case 4 -> number(0) + " / " + pick(List.of("2", "0.5"));
            default -> "-" + number(0);
        };
    }

    private String textName() {
        return pick(List.of("s", "s", "t", "JMSType", "JMSCorrelationID"));
    }

    private String text() {
        return "'" + pick(TEXTS).replace("'", "''") + "'";
    }

    private String not() {
        return random.nextBoolean() ? " NOT" : "";
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
