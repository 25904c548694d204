package io.sluice.broker.internal.store;

/**
 * One filter of a set, as its user gave it.
 *
 * @param payload JSON, or empty for none
 * @param expiresAtMillis 0 for never
 */
public record StoredFilter(String id, String topicPattern, String filter, String payload, long expiresAtMillis) {
    public boolean hasExpired(long nowMillis) {
        return expiresAtMillis != 0 && expiresAtMillis <= nowMillis;
    }

    /** About what it takes on disk. */
    public long size() {
        return 24L + id.length() + topicPattern.length() + filter.length() + payload.length();
    }
}
