package io.sluice.broker.internal.store;

/**
 * Where a queue's events are posted.
 *
 * @param secret what they are signed with, or empty
 */
public record Webhook(String url, String secret) {
    /** Both parts are left out: a URL's path or query is often a secret too. */
    @Override
    public String toString() {
        return "a webhook";
    }
}
