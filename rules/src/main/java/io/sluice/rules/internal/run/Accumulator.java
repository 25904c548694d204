package io.sluice.rules.internal.run;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import io.sluice.rules.internal.state.Values;
import io.sluice.rules.internal.syntax.Aggregate;
import org.jspecify.annotations.Nullable;

/** The partial result of one aggregate. It passes over nulls, and over values of a kind that it has no use for. */
abstract class Accumulator {
    /** About the heap of one that holds no value. */
    static final int BYTES = 40;

    /** For any kind but COUNT(DISTINCT), which needs cells of its own. */
    static Accumulator of(Aggregate.Kind kind) {
        return switch (kind) {
            case COUNT -> new Count();
            case SUM, AVG -> new Sum(kind == Aggregate.Kind.AVG);
            case STDDEV -> new Deviation();
            case MIN, MAX, FIRST, LAST -> new Choice(kind);
            case COUNT_DISTINCT -> throw new IllegalArgumentException("see DistinctCount");
        };
    }

    abstract void add(Value value);

    /** Takes in one of the same kind, whose events came after its own. */
    abstract void merge(Accumulator later);

    abstract Value result();

    abstract void write(RecordWriter out);

    /** Takes over what {@link #write} wrote. */
    abstract void read(RecordReader in);

    long size() {
        return BYTES;
    }

    private static Value.@Nullable Num numberOf(Value value) {
        Value.Num number = Kinds.number(value);
        return number != null && Double.isFinite(number.nearest()) ? number : null;
    }

    private static Value finite(double number) {
        return Double.isFinite(number) ? Value.Num.of(number) : Value.NULL;
    }

    private static final class Count extends Accumulator {
        private long count;

        @Override
        void add(Value value) {
            count += Values.isNull(value) ? 0 : 1;
        }

        @Override
        void merge(Accumulator later) {
            count += ((Count) later).count;
        }

        @Override
        Value result() {
            return Value.Num.of(count);
        }

        @Override
        void write(RecordWriter out) {
            out.number(count);
        }

        @Override
        void read(RecordReader in) {
            count = in.number();
        }
    }

    /** Integers are added exactly while they fit 64 bits. The rest is added with Neumaier's compensation for rounding. */
    private static final class Sum extends Accumulator {
        private final boolean isMean;
        private long count;
        private long whole;
        private double rest;
        private double error;

        Sum(boolean isMean) {
            this.isMean = isMean;
        }

        @Override
        void add(Value value) {
            Value.Num number = numberOf(value);
            if (number != null) {
                count++;
                if (number.isLong()) {
                    addWhole(number.toLong());
                } else {
                    addRest(number.nearest());
                }
            }
        }

        @Override
        void merge(Accumulator later) {
            Sum other = (Sum) later;
            count += other.count;
            addWhole(other.whole);
            addRest(other.rest);
            error += other.error;
        }

        @Override
        Value result() {
            if (count == 0) {
                return Value.NULL;
            } else if (!isMean && rest == 0 && error == 0) {
                return Value.Num.of(whole);
            }
            double sum = (double) whole + rest + error;
            return finite(isMean ? sum / (double) count : sum);
        }

        @Override
        void write(RecordWriter out) {
            out.number(count).signed(whole).decimal(rest).decimal(error);
        }

        @Override
        void read(RecordReader in) {
            count = in.number();
            whole = in.signed();
            rest = in.decimal();
            error = in.decimal();
        }

        private void addWhole(long number) {
            long sum = whole + number;
            boolean overflows = ((whole ^ sum) & (number ^ sum)) < 0;
            if (overflows) {
                addRest((double) number);
            } else {
                whole = sum;
            }
        }

        private void addRest(double number) {
            double sum = rest + number;
            error += Math.abs(rest) >= Math.abs(number) ? (rest - sum) + number : (number - sum) + rest;
            rest = sum;
        }
    }

    /** By the method of Welford and Chan, which stays accurate when the mean is far from zero. */
    private static final class Deviation extends Accumulator {
        private long count;
        private double mean;
        private double squares;

        @Override
        void add(Value value) {
            Value.Num number = numberOf(value);
            if (number != null) {
                merge(1, number.nearest(), 0);
            }
        }

        @Override
        void merge(Accumulator later) {
            Deviation other = (Deviation) later;
            if (other.count > 0) {
                merge(other.count, other.mean, other.squares);
            }
        }

        @Override
        Value result() {
            return count < 2 ? Value.NULL : finite(Math.sqrt(squares / (double) (count - 1)));
        }

        @Override
        void write(RecordWriter out) {
            out.number(count).decimal(mean).decimal(squares);
        }

        @Override
        void read(RecordReader in) {
            count = in.number();
            mean = in.decimal();
            squares = in.decimal();
        }

        private void merge(long otherCount, double otherMean, double otherSquares) {
            double share = (double) otherCount / (double) (count + otherCount);
            double distance = otherMean - mean;
            squares += otherSquares + (count == 0 ? 0 : distance * distance * (double) count * share);
            mean += distance * share;
            count += otherCount;
        }
    }

    /** MIN, MAX, FIRST or LAST. Among values that have no order between them, numbers beat instants, which beat texts. */
    private static final class Choice extends Accumulator {
        private final Aggregate.Kind kind;
        private Value chosen = Value.NULL;
        private long valueBytes;

        Choice(Aggregate.Kind kind) {
            this.kind = kind;
        }

        @Override
        void add(Value value) {
            Value candidate = kind == Aggregate.Kind.MIN || kind == Aggregate.Kind.MAX ? Values.compared(value) : value;
            boolean isBetter = switch (kind) {
                case FIRST -> chosen == Value.NULL;
                case LAST -> true;
                default ->
                    rankOf(candidate) > rankOf(chosen)
                            || (rankOf(candidate) == rankOf(chosen)
                                    && order(candidate) * (kind == Aggregate.Kind.MIN ? -1 : 1) > 0);
            };
            if (isBetter && !Values.isNull(candidate)) {
                choose(candidate);
            }
        }

        @Override
        void merge(Accumulator later) {
            add(later.result());
        }

        @Override
        Value result() {
            return chosen;
        }

        @Override
        void write(RecordWriter out) {
            Values.write(chosen, out);
        }

        @Override
        void read(RecordReader in) {
            choose(Values.read(in));
        }

        @Override
        long size() {
            return BYTES + valueBytes;
        }

        private void choose(Value value) {
            chosen = value;
            valueBytes = value == Value.NULL ? 0 : Values.size(value);
        }

        /** For a value of the same rank as the chosen one. */
        private int order(Value value) {
            if (value instanceof Value.Num number) {
                return number.compareTo((Value.Num) chosen);
            } else if (value instanceof Value.Time time) {
                return Long.compare(time.micros(), ((Value.Time) chosen).micros());
            }
            return value instanceof Value.Text text ? Texts.compare(text.value(), ((Value.Text) chosen).value()) : 0;
        }

        private static int rankOf(Value value) {
            return value instanceof Value.Num
                    ? 3
                    : value instanceof Value.Time ? 2 : value instanceof Value.Text ? 1 : 0;
        }
    }
}
