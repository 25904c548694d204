package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.event.MatchList;

/** An ordinary subscription to a filter set. */
public final class LiveSetBinding extends LiveBinding {
    private final SetFeed feed;
    private final MatchList.Detail detail;

    public LiveSetBinding(
            Subscriber subscriber, int id, SetFeed feed, MatchList.Detail detail, PreparedFilter prepared) {
        super(subscriber, id, feed.pattern().toString(), "", prepared);
        this.feed = feed;
        this.detail = detail;
    }

    @Override
    public SetFeed feed() {
        return feed;
    }

    @Override
    MatchList.Detail detail() {
        return detail;
    }
}
