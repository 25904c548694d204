package io.sluice.broker.internal.limits;

/**
 * What something that a client has made takes from the limits on subscriptions.
 *
 * @param count as how many subscriptions it counts
 * @param unindexedCost the work that its filter adds to every event
 * @param bytes an estimate of its heap
 */
public record Footprint(long count, long unindexedCost, long bytes) {
    public static final Footprint NONE = new Footprint(0, 0, 0);

    private static final int CHARACTERS_PER_SUBSCRIPTION = 256;
    private static final long STRING_BYTES = 44;

    /** A subscription counts once more for every 256 characters of its text. */
    public static int countOf(int characters) {
        return 1 + characters / CHARACTERS_PER_SUBSCRIPTION;
    }

    /** The heap of a string. Java keeps text within Latin-1 in one byte a character. */
    public static long bytesOf(String text) {
        if (text.length() <= 1) {
            return 0;
        }
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0xFF) {
                return STRING_BYTES + 2L * text.length();
            }
        }
        return STRING_BYTES + text.length();
    }

    public Footprint plus(Footprint other) {
        return new Footprint(count + other.count, unindexedCost + other.unindexedCost, bytes + other.bytes);
    }

    public Footprint minus(Footprint other) {
        return new Footprint(count - other.count, unindexedCost - other.unindexedCost, bytes - other.bytes);
    }
}
