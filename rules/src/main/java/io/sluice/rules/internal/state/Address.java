package io.sluice.rules.internal.state;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.Arrays;
import org.agrona.collections.Hashing;
import org.jspecify.annotations.Nullable;

/** Where a {@link Cell} is. What {@code number} means depends on the kind. */
public record Address(Kind kind, long number, Key key) {
    public enum Kind {
        /** What a clause keeps for one key. For a hopping window, the number is its start. */
        KEY('K'),
        /** An event that waits for a follower, or a block of a sliding window's events. */
        PART('P'),
        /** A value that a COUNT(DISTINCT) has seen. The number tells the counts apart. */
        DISTINCT('D'),
        /** A follower that has yet to meet some of the waiting events. */
        FOLLOWER('F');

        private final byte letter;

        Kind(char letter) {
            this.letter = (byte) letter;
        }
    }

    private static final Kind[] KINDS = Kind.values();

    public static Address ofKey(Key key) {
        return new Address(Kind.KEY, 0, key);
    }

    // Written out, since there is a lookup for each event.
    @Override
    public int hashCode() {
        return key.hashCode() + Hashing.hash(number) + kind.letter;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Address address
                && kind == address.kind
                && number == address.number
                && key.equals(address.key);
    }

    static Address read(RecordReader in) {
        int letter = in.intNumber();
        Kind kind = Arrays.stream(KINDS)
                .filter(each -> each.letter == letter)
                .findFirst()
                .orElseThrow();
        return new Address(kind, in.signed(), Key.read(in));
    }

    RecordWriter write(RecordWriter out) {
        key.write(out.number(kind.letter).signed(number));
        return out;
    }

    byte[] toBytes() {
        return write(new RecordWriter()).toArray();
    }
}
