package io.sluice.broker.internal.delivery;

import io.sluice.core.internal.plan.Plan;

/** Where the live matches of one filter go. */
public final class Subscriber extends Interest {
    public final Outbox outbox;

    /** What the connection calls the subscription. */
    public final int id;

    /** While it replays, the flag of the stored events that the replay will bring it, and that so must not come live. */
    public int replayFlag;

    /** Only those that its user may read, or the count would tell of the others. */
    long matches;

    private final String topicPattern;
    private final String filter;

    public Subscriber(Outbox outbox, int id, String topicPattern, String filter, Plan plan) {
        super(plan);
        this.outbox = outbox;
        this.id = id;
        this.topicPattern = topicPattern.equals("#") ? "#" : topicPattern;
        this.filter = filter;
    }

    /** As how many subscriptions it counts. */
    public int weight() {
        return Quota.weightOf(topicPattern, filter);
    }

    @Override
    public Profile profile() {
        return new Profile(
                Profile.Kind.LIVE, "", outbox.reader().name(), outbox.client, topicPattern, filter, matches, 1, 0, 0);
    }
}
