package io.sluice.core.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.Event;
import java.util.function.Supplier;

/** Events with missing, null, wrongly typed, repeated and array values, headers, rows, and bodies that are no JSON. */
public final class RandomEvents {
    private final Dice dice;
    private final Vocabulary words;

    public RandomEvents(Vocabulary words) {
        this.dice = words.dice();
        this.words = words;
    }

    public static RandomEvents from(Dice dice) {
        return new RandomEvents(Vocabulary.of(dice));
    }

    public Event next() {
        boolean row = dice.percent(20);
        String body = row && dice.percent(90)
                ? members(() -> string(dice.percent(50) ? words.number() : words.text()))
                : object(3);
        if (dice.percent(4)) {
            body = dice.pick(body.substring(0, dice.below(body.length())), body + "x", "[" + body + "]", "7");
        }
        Event event = Event.of(body.getBytes(UTF_8), row ? Event.Format.ROW : Event.Format.JSON)
                .withTopic(dice.some(1, 3, "/", () -> dice.pick("x", "y", "xyzzy-long", "")));
        while (dice.percent(25)) {
            event = event.withHeader(words.name(), dice.percent(50) ? words.number() : words.text());
        }
        return event;
    }

    public String object(int depth) {
        return members(() -> value(depth - 1));
    }

    private String members(Supplier<String> value) {
        return "{"
                + dice.some(
                        0,
                        words.names() + 2,
                        ",",
                        () -> space() + string(words.name()) + space() + ":" + space() + value.get() + space())
                + "}";
    }

    private String value(int depth) {
        return switch (dice.below(depth > 0 ? 14 : 10)) {
            case 0, 1, 2, 3, 4 -> dice.percent(1) ? dice.pick("1e999", "-1e999") : words.number();
            case 5, 6, 7 -> string(words.text());
            case 8 -> dice.pick("true", "false");
            case 9 -> "null";
            case 10, 11 -> "[" + space() + dice.some(0, 4, "," + space(), () -> value(depth - 1)) + space() + "]";
            case 12 -> "[" + dice.some(0, 3, ",", () -> object(depth - 1)) + "]";
            default -> object(depth);
        };
    }

    private String string(String text) {
        boolean escapeAll = dice.percent(10);
        StringBuilder json = new StringBuilder("\"");
        text.chars()
                .forEach(c -> json.append(
                        escapeAll
                                ? "\\u%04x".formatted(c)
                                : c == '\n'
                                        ? "\\n"
                                        : c == '"' || c == '\\' ? "\\" + (char) c : String.valueOf((char) c)));
        return json.append(dice.below(400) == 0 ? "\\ud800\"" : "\"").toString();
    }

    private String space() {
        return dice.percent(95) ? "" : dice.pick(" ", "\r\n\t");
    }
}
