package io.sluice.rules.internal.syntax;

import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Lexer;
import io.sluice.core.internal.syntax.Token;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Parses the one clause that a statement may have, and durations. */
final class ClauseParser {
    /** An event is added to each of its windows. */
    static final int MAX_WINDOWS_PER_EVENT = 2000;

    private static final Duration LONGEST = Duration.ofDays(36_500);
    private static final Map<String, TimeUnit> UNITS = Map.of(
            "MILLISECOND", TimeUnit.MILLISECONDS,
            "SECOND", TimeUnit.SECONDS,
            "MINUTE", TimeUnit.MINUTES,
            "HOUR", TimeUnit.HOURS,
            "DAY", TimeUnit.DAYS);

    private final Names names;
    private final Lexer lexer;

    ClauseParser(Names names) {
        this.names = names;
        this.lexer = names.parser.lexer();
    }

    /** Null if none comes next. */
    @Nullable
    Clause clause() {
        if (lexer.accept("WINDOW")) {
            return window();
        } else if (lexer.accept("ON")) {
            lexer.expect("CHANGE", "after ON");
            lexer.expect("OF", "after ON CHANGE");
            names.part = Names.Part.ON_CHANGE_OF;
            List<Expr> watched = new ArrayList<>();
            do {
                watched.add(names.parser.nextExpression());
            } while (lexer.accept(","));
            return new Clause.OnChange(List.copyOf(watched));
        } else if (lexer.accept("AT")) {
            return throttle();
        } else if (lexer.accept("SILENT")) {
            lexer.expect("FOR", "after SILENT");
            return new Clause.Silence(duration(false));
        }
        return lexer.peek().is("FOLLOWED") || lexer.peek().is("NOT") ? sequence() : null;
    }

    /** In microseconds. */
    long duration(boolean mayBeZero) {
        Token amount = lexer.expect(Token.Kind.NUMBER, "a duration like 5 MINUTES");
        TimeUnit unit = lexer.peek().kind() == Token.Kind.WORD
                ? UNITS.get(lexer.peek().keyword().replaceFirst("S$", ""))
                : null;
        if (unit == null) {
            throw lexer.expected("SECONDS, MINUTES, HOURS or DAYS after " + amount.text());
        }
        lexer.take();
        double micros = Kinds.decimal(amount.text()).nearest() * unit.toMicros(1);
        if (micros > TimeUnit.MICROSECONDS.convert(LONGEST)) {
            throw lexer.error(amount, "the duration is longer than the limit of " + LONGEST.toDays() + " days");
        } else if (micros < TimeUnit.MILLISECONDS.toMicros(1) && !mayBeZero) {
            throw lexer.error(amount, "this duration must be a millisecond or more");
        }
        return Math.round(micros);
    }

    private Clause window() {
        if (lexer.accept("TUMBLING")) {
            long size = duration(false);
            return new Clause.Hopping(size, size);
        } else if (lexer.accept("SLIDING")) {
            return new Clause.Sliding(duration(false));
        } else if (lexer.accept("SESSION")) {
            return new Clause.Session(duration(false));
        } else if (!lexer.accept("HOPPING")) {
            throw lexer.expected("TUMBLING, HOPPING, SLIDING or SESSION after WINDOW");
        }
        long size = duration(false);
        lexer.expect("EVERY", "and a duration after the size of a hopping window");
        Token hop = lexer.peek();
        long every = duration(false);
        long windows = (size + every - 1) / every;
        if (windows > MAX_WINDOWS_PER_EVENT) {
            throw lexer.error(
                    hop,
                    "each event would be in " + windows + " windows, and the limit is " + MAX_WINDOWS_PER_EVENT
                            + "; hop further, or use WINDOW SLIDING");
        }
        return new Clause.Hopping(size, every);
    }

    private Clause throttle() {
        lexer.expect("MOST", "after AT");
        Token count = lexer.expect(Token.Kind.NUMBER, "a number of events after AT MOST");
        Value.Num most = Kinds.decimal(count.text());
        if (!most.isLong() || most.toLong() < 1) {
            throw lexer.error(count, "AT MOST takes a whole number from 1");
        }
        lexer.expect("PER", "and a duration after the number, as in AT MOST 1 PER 1 HOUR");
        return new Clause.Throttle(most.toLong(), duration(false));
    }

    private Clause sequence() {
        boolean isNegated = lexer.accept("NOT");
        lexer.expect("FOLLOWED", "after NOT");
        lexer.expect("BY", "after FOLLOWED");
        names.part = Names.Part.FOLLOWED_BY;
        Expr follower = names.parser.nextCondition();
        lexer.expect("WITHIN", "and a duration after the filter of FOLLOWED BY");
        return new Clause.Sequence(follower, duration(false), isNegated);
    }
}
