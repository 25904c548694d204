package io.sluice.broker.internal.durable;

import io.sluice.broker.internal.delivery.Mark;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.store.Entry;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sends a new subscriber MQTT's retained messages, found by the fixed start of its pattern. Later ones reach it live. */
public final class RetainedMessages implements Task, Feeds.Feed {
    private final Keeper keeper;
    private final Outbox outbox;
    private final Selection selection;
    private final String prefix;
    private final Runnable wake;
    private String from;
    private long firstLiveOffset;

    public RetainedMessages(Keeper keeper, Outbox outbox, int id, String topicPattern, String filter) {
        this.keeper = keeper;
        this.outbox = outbox;
        this.selection = new Selection(keeper.ledger, outbox, id, topicPattern, filter);
        this.prefix = topicPattern.replaceFirst("(?s)/?[+#].*", "");
        this.from = prefix;
        this.wake = keeper.waking(this);
    }

    @Override
    public void prepare() {
        firstLiveOffset = keeper.store.nextOffset();
    }

    @Override
    public void complete(@Nullable SluiceException failure) {}

    /** For the keeper's thread, once the subscription is confirmed. The first of them go ahead of any live event. */
    public void start() {
        if (keeper.store.isReadable() && serve()) {
            keeper.feeds.wake(this);
        }
    }

    @Override
    public boolean serve() {
        Backlog log = keeper.catalog.find(Histories.RETAINED_MESSAGES.name());
        if (log == null || !outbox.hasRoomForPaced(wake)) {
            return false;
        }
        boolean isExact =
                !selection.pattern.open() && !selection.pattern.levels().contains(TopicPattern.ANY_LEVEL);
        int most = isExact ? 1 : Feeds.ENTRIES_PER_TURN;
        List<Map.Entry<String, Entry>> page = keeper.ledger.lastValues(log, prefix, from, most);
        List<Map.Entry<String, Entry>> wanted = page.stream()
                .filter(last -> last.getValue().offset() < firstLiveOffset && selection.pattern.matches(last.getKey()))
                .toList();
        int sent = selection.send(wanted.stream().map(Map.Entry::getValue).toList(), Mark.RETAINED_MESSAGE);
        if (sent == wanted.size() && (isExact || page.size() < most)) {
            return false;
        }
        from = sent < wanted.size()
                ? wanted.get(sent).getKey()
                : page.get(most - 1).getKey() + "\0";
        return true;
    }
}
