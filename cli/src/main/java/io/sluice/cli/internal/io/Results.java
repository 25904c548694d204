package io.sluice.cli.internal.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.util.Ints;

/** Prints which filters of a file matched which records, for {@code match} and {@code sub} alike. */
public final class Results {
    public enum Form {
        EVENTS,
        PAIRS,
        COUNTS
    }

    private static final byte[] BEFORE_IDS = "{\"matches\":[".getBytes(UTF_8);
    private static final byte[] BEFORE_EVENT = "],\"event\":".getBytes(UTF_8);

    /** In a tight loop, the cache misses on the counts overlap. */
    private static final int MATCHES_COUNTED_AT_ONCE = 1024;

    private final Form form;
    private final FilterIds ids;
    private final Stdout out;
    private final long[] counts;
    private final Ints uncounted = new Ints();

    public Results(Form form, FilterIds ids, Stdout out) {
        this.form = form;
        this.ids = ids;
        this.out = out;
        this.counts = new long[form == Form.COUNTS ? ids.size() : 0];
    }

    /** Takes a record that has matches: {@code filters[from, to)}, by their places in the file, ascending. */
    public void add(long record, int[] filters, int from, int to, byte[] json, int at, int length) {
        switch (form) {
            case COUNTS -> {
                uncounted.add(filters, from, to - from);
                if (uncounted.size >= MATCHES_COUNTED_AT_ONCE) {
                    count();
                }
            }
            case PAIRS -> {
                byte[] number = (record + "\t").getBytes(UTF_8);
                for (int i = from; i < to; i++) {
                    ids.write(filters[i], out.write(number));
                    out.write('\n');
                }
            }
            case EVENTS -> {
                out.write(BEFORE_IDS);
                for (int i = from; i < to; i++) {
                    ids.writeAsJson(filters[i], i == from ? out : out.write(','));
                }
                out.write(BEFORE_EVENT)
                        .writeOnOneLine(json, at, length)
                        .write('}')
                        .write('\n');
            }
        }
    }

    private void count() {
        for (int i = 0; i < uncounted.size; i++) {
            counts[uncounted.items[i]]++;
        }
        uncounted.size = 0;
    }

    public void finish() {
        count();
        for (int filter = 0; filter < counts.length; filter++) {
            ids.write(filter, out);
            out.write('\t').write(Long.toString(counts[filter])).write('\n');
        }
    }
}
