package io.sluice.gpu.internal.table;

import static io.sluice.gpu.internal.table.PageAllocator.TESTS_PER_PAGE;

import io.sluice.core.internal.plan.Predicate.Sense;
import io.sluice.core.internal.store.Row;
import io.sluice.core.internal.util.Ints;
import io.sluice.gpu.internal.driver.Device;

/** Predicates, laid out as {@code TestPage}s. */
final class TestTable {
    // Where each field of a page starts, in ints.
    private static final int HEADER = 0;
    private static final int ROW = TESTS_PER_PAGE;
    private static final int EXCESSES = 2 * TESTS_PER_PAGE;
    private static final int LOW = 3 * TESTS_PER_PAGE;
    private static final int HIGH = 5 * TESTS_PER_PAGE;
    private static final int INTS_PER_PAGE = 7 * TESTS_PER_PAGE;

    private static final int FREE = 0;
    private static final int ONE_TERM = 1;
    private static final int TERMS = 2;
    private static final int NUMBER_RANGE = 3;
    private static final int TEXT_RANGE = 4;
    private static final int SHAPE_MASK = 7;
    private static final int SENSE_SHIFT = 3;
    private static final int AXIS_SHIFT = 5;
    private static final int NO_END = -1;

    /** No event has an element here. */
    private static final int NO_AXIS = Integer.MAX_VALUE >> AXIS_SHIFT;

    final Mirror mirror;

    private final ListPool lists;
    private final PageAllocator pages = new PageAllocator();
    private final Ints buffer = new Ints();
    private int pagesWritten;

    TestTable(Device device, ListPool lists) {
        this.mirror = new Mirror(device);
        this.lists = lists;
    }

    /** Adds the predicate at {@code at}, and returns its place. */
    int add(int[] row, int at, int owner) {
        int axis = Row.axis(row, at);
        Sense sense = Row.sense(row, at);
        if (Row.isTextRange(row, at)) {
            byte[] high = Row.highText(row, at);
            return write(
                    axis,
                    sense,
                    TEXT_RANGE,
                    owner,
                    addText(Row.lowText(row, at)),
                    high == null ? NO_END : addText(high));
        }
        if (!Row.isTerms(row, at)) {
            int test = write(
                    axis, sense, NUMBER_RANGE, owner, Encoding.key(Row.low(row, at)), Encoding.key(Row.high(row, at)));
            mirror.set(intField(test, EXCESSES), Row.highExcess(row, at) << 16 | (Row.lowExcess(row, at) & 0xFFFF));
            return test;
        }
        if (Row.termCount(row, at) == 1) {
            return write(axis, sense, ONE_TERM, owner, Row.term(row, at, 0), 0);
        }
        buffer.clear();
        for (int i = 0; i < Row.termCount(row, at); i++) {
            buffer.add(Row.term(row, at, i));
        }
        return write(axis, sense, TERMS, owner, lists.add(buffer), 0);
    }

    /** Adds a test that every event passes, for a row without predicates. */
    int addAlwaysTrue(int owner) {
        return write(NO_AXIS, Sense.NONE, ONE_TERM, owner, 0, 0);
    }

    void remove(int test) {
        int header = mirror.get(intField(test, HEADER));
        int shape = header & SHAPE_MASK;
        if (shape == TERMS || shape == TEXT_RANGE) {
            lists.remove(mirror.get(longField(test, LOW)));
        }
        if (shape == TEXT_RANGE && mirror.get(longField(test, HIGH)) != NO_END) {
            lists.remove(mirror.get(longField(test, HIGH)));
        }
        mirror.set(intField(test, HEADER), FREE);
        pages.giveBack(header >> AXIS_SHIFT, test);
    }

    int pages() {
        return pages.limit();
    }

    private int write(int axis, Sense sense, int shape, int owner, long low, long high) {
        int test = pages.take(axis);
        // The kernels read all of a page, so the device must be sent all of a new one.
        if (test / TESTS_PER_PAGE == pagesWritten) {
            mirror.set(++pagesWritten * INTS_PER_PAGE - 1, 0);
        }
        mirror.set(intField(test, HEADER), axis << AXIS_SHIFT | Row.senseBits(sense) << SENSE_SHIFT | shape);
        mirror.set(intField(test, ROW), owner);
        mirror.setLong(longField(test, LOW), low);
        mirror.setLong(longField(test, HIGH), high);
        return test;
    }

    private int addText(byte[] text) {
        buffer.clear();
        Encoding.addText(text, buffer);
        return lists.add(buffer);
    }

    private static int intField(int test, int field) {
        return test / TESTS_PER_PAGE * INTS_PER_PAGE + field + test % TESTS_PER_PAGE;
    }

    private static int longField(int test, int field) {
        return intField(test, field) + test % TESTS_PER_PAGE;
    }
}
