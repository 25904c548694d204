package io.sluice.broker.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.core.internal.value.Texts;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An inverted index of a queue's topics, so that a pattern with wildcards need not read them all. A topic is listed under
 * a term for its depth, and one for each of its first levels. A search intersects the lists of a pattern's terms, and
 * skips ahead in each to where the others are (a leapfrog join). Terms are hashes, so the caller checks what is found.
 */
final class TopicIndex {
    private static final int INDEXED_LEVELS = 8;
    private static final int PREFIX_BYTES = 1 + 2 * Long.BYTES;
    private static final int TOPICS_PER_READ = 16;
    private static final int READS_PER_SEARCH = 64;

    /** {@code next} is where the search goes on, or null at the end. */
    record Found(List<String> topics, @Nullable String next) {}

    /** One term's topics, in the order of their bytes. */
    private final class Cursor {
        private final byte[] prefix;
        private final ArrayDeque<byte[]> ahead = new ArrayDeque<>();
        private boolean hasEnded;

        Cursor(byte[] prefix) {
            this.prefix = prefix;
        }

        /** The first topic at or after that one, or null. */
        byte @Nullable [] seek(byte[] topic) {
            while (!ahead.isEmpty() && Arrays.compareUnsigned(ahead.element(), topic) < 0) {
                ahead.remove();
            }
            if (ahead.isEmpty() && !hasEnded) {
                reads++;
                database.scan(join(prefix, topic), Keys.endOfText(prefix), (key, value) -> {
                    ahead.add(Arrays.copyOfRange(key, PREFIX_BYTES, key.length));
                    return ahead.size() < TOPICS_PER_READ;
                });
                hasEnded = ahead.size() < TOPICS_PER_READ;
            }
            return ahead.peek();
        }
    }

    private final Database database;
    private int reads;

    TopicIndex(Database database) {
        this.database = database;
    }

    /** Adds the topic's entries to the batch, or their deletions. */
    static void write(MutationBatch batch, QueueIndex queue, String topic, boolean isPresent) {
        byte[] bytes = topic.getBytes(UTF_8);
        for (long term : termsOf(new TopicPattern(List.of(topic.split("/", -1)), false))) {
            byte[] key = join(Keys.of(Keys.TOPIC_TERM, queue.id, term), bytes);
            if (isPresent) {
                batch.put(key, Keys.newValue(Keys.TOPIC_TERM).toArray());
            } else {
                batch.delete(key);
            }
        }
    }

    /** False for a pattern such as {@code #}, which nearly every topic matches. */
    static boolean narrows(TopicPattern pattern) {
        return !termsOf(pattern).isEmpty();
    }

    /** Up to {@code most} committed topics that may match, from one on. It may stop early, even with none. */
    Found search(QueueIndex queue, TopicPattern pattern, String from, int most) {
        List<Cursor> cursors = termsOf(pattern).stream()
                .map(term -> new Cursor(Keys.of(Keys.TOPIC_TERM, queue.id, term)))
                .toList();
        List<String> topics = new ArrayList<>();
        byte[] candidate = from.getBytes(UTF_8);
        reads = 0;
        for (int turn = 0, agreeing = 0; topics.size() < most && reads < READS_PER_SEARCH; turn++) {
            byte[] next = cursors.get(turn % cursors.size()).seek(candidate);
            if (next == null) {
                return new Found(topics, null);
            }
            agreeing = Arrays.equals(next, candidate) ? agreeing + 1 : 1;
            candidate = next;
            if (agreeing == cursors.size()) {
                topics.add(new String(candidate, UTF_8));
                candidate = Keys.after(candidate);
                agreeing = 0;
            }
        }
        return new Found(topics, new String(candidate, UTF_8));
    }

    private static List<Long> termsOf(TopicPattern pattern) {
        List<String> levels = pattern.levels();
        List<Long> terms = new ArrayList<>();
        for (int i = 0; i < Math.min(levels.size(), INDEXED_LEVELS); i++) {
            if (!levels.get(i).equals(TopicPattern.ANY_LEVEL)) {
                terms.add(hash(i + "/" + levels.get(i)));
            }
        }
        if (!pattern.open()) {
            terms.add(hash(Integer.toString(levels.size())));
        }
        return terms;
    }

    /** It is stored, and so must not change. */
    private static long hash(String term) {
        return ByteBuffer.wrap(Texts.sha256(term)).getLong();
    }

    private static byte[] join(byte[] prefix, byte[] topic) {
        return ByteBuffer.allocate(prefix.length + topic.length)
                .put(prefix)
                .put(topic)
                .array();
    }
}
