package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.security.User;

/** An ordinary subscription: its matches go straight to a connection, and it ends with that connection. */
public class LiveBinding extends Binding {
    /** The object, and its entries in the connection's and the pipeline's tables. */
    private static final int OVERHEAD_BYTES = 100;

    final Subscriber subscriber;

    /** What the connection calls the subscription. */
    final int id;

    /** While a replay catches up, the flag of the stored events that the replay will send, which must not come live too. */
    int replayFlag;

    /** Counts only events that its user may read, or the count would tell of the others. */
    long matches;

    /** Whether it has left the pipeline. Only the pipeline's collector uses this. */
    boolean isRemoved;

    private final String topicPattern;
    private final String filter;

    public LiveBinding(Subscriber subscriber, int id, String topicPattern, String filter, PreparedFilter prepared) {
        super(prepared, OVERHEAD_BYTES + Footprint.bytesOf(topicPattern) + Footprint.bytesOf(filter));
        this.subscriber = subscriber;
        this.id = id;
        this.topicPattern = topicPattern.equals("#") ? "#" : topicPattern;
        this.filter = filter;
    }

    /** How much it is told of the filters that an event matched in a set. */
    MatchList.Detail detail() {
        return MatchList.Detail.NONE;
    }

    /** Whether the user could have made it. For one that reads a filter set, that cannot be told here. */
    public boolean isAllowedTo(User user) {
        return feed() == null && (ownsTemporary() || user.maySubscribeTo(topicPattern));
    }

    public String topicPattern() {
        return topicPattern;
    }

    public Footprint footprint() {
        return footprint(topicPattern.length() + filter.length());
    }

    /** Holds back the live events that have this flag, or with 0 none. Before it is added, or on the store's thread. */
    public void skipLiveEventsWith(int flag) {
        replayFlag = flag;
    }

    @Override
    public SubscriptionInfo info() {
        SetFeed feed = feed();
        return new SubscriptionInfo(
                SubscriptionInfo.Kind.LIVE,
                "",
                subscriber.user().name(),
                subscriber.client,
                topicPattern,
                filter,
                feed == null ? "" : feed.set().name(),
                matches,
                1,
                0,
                0);
    }
}
