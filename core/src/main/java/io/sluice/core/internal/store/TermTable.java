package io.sluice.core.internal.store;

import static io.sluice.core.internal.store.TermMap.MAX_WHOLE_LENGTH;
import static io.sluice.core.internal.store.TermMap.NONE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.plan.Predicate.Anchor;
import io.sluice.core.internal.plan.Predicate.Term;
import io.sluice.core.internal.regex.Automata;
import io.sluice.core.internal.regex.RegexSet;
import io.sluice.core.internal.util.Bytes;
import io.sluice.core.internal.util.IdTable;
import io.sluice.core.internal.util.Ints;
import io.sluice.core.internal.value.Value;
import io.sluice.core.internal.value.Value.Num;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.agrona.collections.Hashing;
import org.jspecify.annotations.Nullable;

/**
 * The terms of one axis, and the lookups that find all those an element satisfies. Prefixes, suffixes and infixes take one
 * hash lookup for each length that is possible, which unlike the steps down a trie can wait for memory side by side.
 */
final class TermTable {
    /** A term that some filter uses, with its key in a {@link TermMap}. Ids are shared by all axes. */
    static final class Entry {
        private final Lookup home;
        private final long first;
        private final long second;
        private final long third;
        private final int length;

        /** Null if the key is the whole constant. */
        private final byte @Nullable [] text;

        private int users;

        private Entry(Lookup home, long first, long second, long third, int length, byte @Nullable [] text) {
            this.home = home;
            this.first = first;
            this.second = second;
            this.third = third;
            this.length = length;
            this.text = text;
        }
    }

    // In a long text, a place where many lengths of infix are possible is first compared with earlier places.
    private static final int FEW_LENGTHS = 4;
    private static final int SHORT_TEXT = 1024;
    private static final int REMEMBERED_PLACES = 1024;

    private static final byte[] NO_TEXT = {};

    private final IdTable<Entry> entries;

    /** Whole texts, numbers, or the sources of regular expressions. */
    private final Lookup whole;

    private @Nullable Lookup prefixes;
    private @Nullable Lookup suffixes;
    private @Nullable Lookup infixes;
    private @Nullable RegexSet regexes;

    /** {@code holdsWords} says that an event has many elements here, few of which are terms. */
    TermTable(IdTable<Entry> entries, boolean holdsWords) {
        this.whole = new Lookup(Anchor.WHOLE, holdsWords);
        this.entries = entries;
    }

    /** Returns the term's id. It stays until there has been a {@link #release} for each {@link #retain}. */
    int intern(Term term) {
        if (term.value() instanceof Num number) {
            return whole.intern(
                    Double.doubleToRawLongBits(number.nearest()), number.excess(), 0, TermMap.NUMBER, NO_TEXT);
        }
        String source = ((Value.Text) term.value()).value();
        byte[] text = source.getBytes(UTF_8);
        long second = term.anchor() == Anchor.SUFFIX && text.length > MAX_WHOLE_LENGTH
                ? hashFromEnd(text)
                : secondWord(text, 0, text.length);
        int before = whole.ids.size();
        int id = lookupFor(term.anchor())
                .intern(
                        Bytes.firstBytes(text, 0, text.length),
                        second,
                        thirdWord(text, 0, text.length),
                        text.length,
                        text);
        if (term.anchor() == Anchor.REGEX && whole.ids.size() > before) {
            regexes = regexes == null ? new RegexSet() : regexes;
            regexes.add(id, source);
        }
        return id;
    }

    void retain(int term) {
        entries.get(term).users++;
    }

    void release(int term) {
        Entry entry = entries.get(term);
        if (--entry.users == 0) {
            entry.home.remove(term, entry);
            if (regexes != null) {
                regexes.remove(term);
            }
        }
    }

    void listAll(Ints found) {
        Stream.of(whole, prefixes, suffixes, infixes)
                .filter(Objects::nonNull)
                .forEach(lookup -> lookup.ids.forEachId(found::add));
    }

    void findNumber(double nearest, int excess, Ints found) {
        whole.find(Double.doubleToRawLongBits(nearest), excess, 0, NO_TEXT, 0, TermMap.NUMBER, found);
    }

    void findText(byte[] text, int at, int length, Ints found) {
        if (whole.ids.size() > 0) {
            whole.find(text, at, length, found);
        }
        if (prefixes != null) {
            findAffixes(prefixes, false, text, at, length, found);
        }
        if (suffixes != null) {
            findAffixes(suffixes, true, text, at, length, found);
        }
        if (infixes != null) {
            findInfixes(infixes, text, at, at + length, found);
        }
    }

    /** Loads the slot where the search for a whole text starts, and returns something of it. */
    long touch(byte[] text, int at, int length) {
        return whole.ids.size() < TermMap.TERMS_IN_CACHE || length > MAX_WHOLE_LENGTH
                ? 0
                : whole.ids.touch(TermMap.hash(
                        Bytes.firstBytes(text, at, length),
                        secondWord(text, at, length),
                        thirdWord(text, at, length),
                        length));
    }

    void findRegexes(byte[] text, int at, int length, Automata automata, Ints found) {
        requireNonNull(regexes).find(text, at, length, automata, found);
    }

    /** The hash grows from the anchor with the lengths, so the text is hashed once however many there are. */
    private static void findAffixes(Lookup lookup, boolean atEnd, byte[] text, int at, int length, Ints found) {
        int end = at + length;
        long hash = Bytes.startHash();
        int hashed = 0;
        for (int size : requireNonNull(lookup.affixes).lengths()) {
            if (size > length) {
                break;
            }
            int from = atEnd ? end - size : at;
            if (size <= MAX_WHOLE_LENGTH) {
                lookup.find(text, from, size, found);
                continue;
            }
            for (; hashed < size - Long.BYTES; hashed += Long.BYTES) {
                hash = Bytes.extendHash(hash, Bytes.word(text, atEnd ? end - hashed - Long.BYTES : at + hashed));
            }
            long second = Bytes.finishHash(hash, Bytes.word(text, atEnd ? from : from + size - Long.BYTES), size);
            lookup.find(Bytes.word(text, from), second, thirdWord(text, from, size), text, from, size, found);
        }
    }

    /** As {@link Bytes#key}, but from the end. */
    private static long hashFromEnd(byte[] text) {
        long hash = Bytes.startHash();
        for (int at = text.length - Long.BYTES; at > 0; at -= Long.BYTES) {
            hash = Bytes.extendHash(hash, Bytes.word(text, at));
        }
        return Bytes.finishHash(hash, Bytes.word(text, 0), text.length);
    }

    /** What a key has of a text beside its first eight bytes: the last eight or, of a long text, a hash. */
    private static long secondWord(byte[] text, int at, int length) {
        if (length <= Long.BYTES) {
            return 0;
        }
        return length <= MAX_WHOLE_LENGTH ? Bytes.word(text, at + length - Long.BYTES) : Bytes.key(text, at, length);
    }

    /** The eight bytes after the first eight, of a text that the other two words do not cover. */
    private static long thirdWord(byte[] text, int at, int length) {
        return length > 2 * Long.BYTES ? Bytes.word(text, at + Long.BYTES) : 0;
    }

    private static void findInfixes(Lookup infixes, byte[] text, int from, int end, Ints found) {
        InfixStarts starts = requireNonNull(infixes.starts);
        int compactAt = found.size + 1024;
        int[] places = null;
        for (int sizes = starts.gramSizes(); sizes != 0; sizes &= sizes - 1) {
            int gram = Integer.numberOfTrailingZeros(sizes);
            for (int block = from; block <= end - gram; block += Long.SIZE) {
                long candidates = starts.candidates(text, block, Math.min(Long.SIZE, end - gram + 1 - block), gram);
                for (; candidates != 0; candidates &= candidates - 1) {
                    int at = block + Long.numberOfTrailingZeros(candidates);
                    long lengths = starts.lengthsAt(text, at, end, gram);
                    if (Long.bitCount(lengths) > FEW_LENGTHS && end - from > SHORT_TEXT) {
                        places = places == null ? new int[REMEMBERED_PLACES] : places;
                        lengths = isRepeat(places, text, at, Long.SIZE - 1 - Long.numberOfLeadingZeros(lengths))
                                ? 0
                                : lengths;
                    }
                    for (; lengths != 0; lengths &= lengths - 1) {
                        infixes.find(text, at, Long.numberOfTrailingZeros(lengths), found);
                    }
                }
                // A long text finds the same terms again and again.
                if (found.size > compactAt) {
                    found.sortDistinct(0);
                    compactAt = found.size * 2 + 1024;
                }
            }
        }
    }

    /** Whether the same bytes were at a place that has been searched, where they found all that they could find here. */
    private static boolean isRepeat(int[] places, byte[] text, int at, int length) {
        int slot = Hashing.hash(Bytes.key(text, at, length), places.length - 1);
        int earlier = places[slot] - 1;
        places[slot] = at + 1;
        return earlier >= 0 && Arrays.equals(text, earlier, earlier + length, text, at, at + length);
    }

    private Lookup lookupFor(Anchor anchor) {
        Lookup existing = switch (anchor) {
            case WHOLE, REGEX -> whole;
            case PREFIX -> prefixes;
            case SUFFIX -> suffixes;
            case INFIX -> infixes;
        };
        if (existing != null) {
            return existing;
        }
        Lookup added = new Lookup(anchor, true);
        switch (anchor) {
            case PREFIX -> prefixes = added;
            case SUFFIX -> suffixes = added;
            default -> infixes = added;
        }
        return added;
    }

    /** The terms with one anchor. */
    private final class Lookup {
        final TermMap ids = new TermMap();
        final @Nullable AffixLengths affixes;

        // These two spare most lookups that would find nothing. Removed terms stay in them, doing no harm, until they
        // are rebuilt.
        @Nullable
        InfixStarts starts;

        private @Nullable BloomFilter keys;
        private int changesUntilRebuild;

        Lookup(Anchor anchor, boolean mostlyMisses) {
            this.affixes = anchor == Anchor.PREFIX || anchor == Anchor.SUFFIX ? new AffixLengths() : null;
            this.starts = anchor == Anchor.INFIX ? new InfixStarts(0) : null;
            this.keys = mostlyMisses ? new BloomFilter(0) : null;
        }

        void find(byte[] text, int at, int length, Ints found) {
            find(
                    Bytes.firstBytes(text, at, length),
                    secondWord(text, at, length),
                    thirdWord(text, at, length),
                    text,
                    at,
                    length,
                    found);
        }

        void find(long first, long second, long third, byte[] text, int at, int length, Ints found) {
            int slot = slotOf(first, second, third, text, at, length);
            if (slot != NONE) {
                found.add(ids.idAt(slot));
            }
        }

        int intern(long first, long second, long third, int length, byte[] text) {
            int slot = slotOf(first, second, third, text, 0, length);
            if (slot != NONE) {
                return ids.idAt(slot);
            }
            Entry entry = new Entry(this, first, second, third, length, length > MAX_WHOLE_LENGTH ? text : null);
            int id = entries.add(entry);
            ids.add(first, second, third, length, id);
            if (keys != null) {
                mark(entry);
                onChange(entry, 1);
            }
            return id;
        }

        void remove(int id, Entry entry) {
            ids.removeAt(slotOf(
                    entry.first,
                    entry.second,
                    entry.third,
                    entry.text == null ? NO_TEXT : entry.text,
                    0,
                    entry.length));
            entries.remove(id);
            if (keys != null) {
                onChange(entry, -1);
            }
        }

        private int slotOf(long first, long second, long third, byte[] text, int at, int length) {
            long hash = TermMap.hash(first, second, third, length);
            if (keys != null && keys.test(hash) == 0) {
                return NONE;
            }
            int slot = ids.find(first, second, third, length, TermMap.home(hash));
            while (length > MAX_WHOLE_LENGTH
                    && slot != NONE
                    && !Bytes.equal(requireNonNull(entries.get(ids.idAt(slot)).text), text, at, length)) {
                slot = ids.find(first, second, third, length, slot + 1);
            }
            return slot;
        }

        private void mark(Entry entry) {
            requireNonNull(keys).add(TermMap.hash(entry.first, entry.second, entry.third, entry.length));
            if (starts != null) {
                starts.add(entry.first, entry.length);
            }
        }

        private void onChange(Entry entry, int change) {
            if (affixes != null) {
                affixes.count(entry.length, change);
            }
            if (--changesUntilRebuild < 0) {
                changesUntilRebuild = ids.size() / 2;
                keys = new BloomFilter(ids.size() + changesUntilRebuild);
                starts = starts == null ? null : new InfixStarts(ids.size() + changesUntilRebuild);
                ids.forEachId(id -> mark(entries.get(id)));
            }
        }
    }
}
