package io.sluice.broker.internal.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.Quota;
import io.sluice.broker.internal.delivery.Subscriber;
import io.sluice.broker.internal.durable.Member;
import io.sluice.broker.internal.durable.Replay;
import io.sluice.broker.internal.durable.Request;
import io.sluice.broker.internal.durable.RetainedMessages;
import io.sluice.broker.internal.durable.Route;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.plan.Plan;
import java.util.stream.Stream;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A connection's subscriptions under its own ids, and the requests that change them. It belongs to the connection's thread. */
public final class Subscriptions {
    /** Few enough that applying them holds events up for only a few milliseconds. */
    private static final int CHANGES_PER_JOB = 1024;

    private record Open(Job.Changes changes, Answers answers) {}

    /** A member, and how many of its requests have not been answered. */
    private static final class Seat {
        final Member member;
        int unanswered;

        Seat(Member member) {
            this.member = member;
        }

        /** A durable subscription has one member, and is counted itself. */
        int weight() {
            return member.storage.kind() == Storage.Kind.GROUP ? 1 : 0;
        }
    }

    private final Hub hub;
    private final Inbox inbox;
    private final Outbox outbox;
    private final Quota unindexedCost;
    private final Int2ObjectHashMap<Subscriber> subscribers = new Int2ObjectHashMap<>();
    private final Int2ObjectHashMap<Replay> replays = new Int2ObjectHashMap<>();
    private final Int2ObjectHashMap<Seat> seats = new Int2ObjectHashMap<>();
    private @Nullable Open open;
    private long unansweredBytes;

    public Subscriptions(Hub hub, Inbox inbox, Outbox outbox) {
        this.hub = hub;
        this.inbox = inbox;
        this.outbox = outbox;
        this.unindexedCost = Quota.ofUnindexedCost(hub.limits, "its connection");
    }

    /** Replaces whatever has that id. {@code requestBytes}, here and below, is what the request took on the wire. Says whether it may yet be confirmed. */
    public boolean subscribe(Wish wish, int requestBytes) {
        int id = wish.id();
        String topicPattern = wish.topicPattern();
        String filter = wish.filter();
        Storage storage = wish.storage();
        Open job = open(requestBytes);
        try {
            Plan plan = compile(topicPattern, filter);
            outbox.reader().checkSubscribe(topicPattern);
            if (storage != null && storage.isNamed()) {
                join(job, wish, storage, plan);
                return true;
            }
            Subscriber subscriber = new Subscriber(outbox, id, topicPattern, filter, plan);
            Subscriber replaced = subscribers.get(id);
            hub.subscriptions.check(subscriber.weight() - (replaced == null ? 0 : replaced.weight()));
            unindexedCost.check(subscriber.unindexedCost - (replaced == null ? 0 : replaced.unindexedCost));
            Replay replay = storage == null ? null : new Replay(hub.keeper, subscriber, storage, topicPattern, filter);
            end(job, id, false);
            hub.subscriptions.add(subscriber.weight());
            unindexedCost.add(subscriber.unindexedCost);
            subscribers.put(id, subscriber);
            job.changes().add(subscriber, plan);
            if (replay != null) {
                replays.put(id, replay);
                job.answers().tasks.add(replay);
            }
            job.answers().add(id, (SluiceException) null);
            return true;
        } catch (SluiceException rejection) {
            job.answers().add(id, rejection);
            return false;
        }
    }

    /** Follows the subscription that was just asked for, if that is confirmed, with MQTT's retained messages. */
    public void sendRetainedMessages(Wish wish) {
        Answers answers = requireNonNull(open).answers();
        int request = answers.size() - 1;
        RetainedMessages retained =
                new RetainedMessages(hub.keeper, outbox, wish.id(), wish.topicPattern(), wish.filter());
        answers.tasks.add(retained);
        answers.then.add(() -> {
            if (answers.rejection(request) == null) {
                retained.start();
            }
        });
    }

    /** Makes the group that keeps what is sent to a queue, unless it exists. The id only names the answer. */
    public void ensureQueue(int id, String name, int requestBytes) {
        Open job = open(requestBytes);
        Plan plan = Plan.compile(name, "");
        Route route = new Route(plan);
        job.changes().add(route, plan);
        job.answers().add(id, Request.makingQueue(hub.keeper, name, route));
    }

    /** Answers, in its turn, a request that changes nothing. */
    public void answer(int id, @Nullable SluiceException rejection, int requestBytes) {
        open(requestBytes).answers().add(id, rejection);
    }

    public void unsubscribe(int id, int requestBytes) {
        Open job = open(requestBytes);
        end(job, id, false);
        job.answers().add(id, (SluiceException) null);
    }

    /** Removes a durable subscription or a group. The id only names the answer. */
    public void delete(int id, String name, int requestBytes) {
        open(requestBytes).answers().add(id, Request.deleting(hub.keeper, name, outbox.reader()));
    }

    /** Null unless the id is that of a durable subscription or a group. */
    public @Nullable Member member(int id) {
        Seat seat = seats.get(id);
        return seat == null ? null : seat.member;
    }

    /** Puts the requests taken so far into the inbox. */
    public void seal() {
        if (open != null) {
            inbox.add(open.changes());
            open = null;
        }
    }

    /** If {@code costsTry}, the events that a member of a group has not acknowledged count as failed. */
    public void endAll(boolean costsTry) {
        Stream.concat(subscribers.keySet().stream(), seats.keySet().stream())
                .toList()
                .forEach(id -> end(open(0), id, costsTry));
        seal();
    }

    /** The size of the requests whose answers have not been written. */
    public long unansweredBytes() {
        return unansweredBytes;
    }

    public void onWritten(Answers answers) {
        unansweredBytes -= answers.requestBytes;
        answers.afterwards.forEach(Runnable::run);
    }

    /** For when the broker has ended or refused the subscription of that id. */
    public void dropIfVacant(int id) {
        Seat seat = seats.get(id);
        if (seat != null && seat.unanswered == 0 && !seat.member.hasJoined()) {
            seats.remove(id);
            hub.subscriptions.add(-seat.weight());
        }
    }

    private void join(Open job, Wish wish, Storage storage, Plan plan) {
        int id = wish.id();
        Seat taken = seats.get(id);
        // A new filter for the same subscription leaves the events that are out with it where they are.
        Seat seat = taken != null && taken.member.storage.equals(storage)
                ? taken
                : new Seat(new Member(hub.keeper, outbox, id, storage, wish.isCommon()));
        if (!seat.equals(taken)) {
            hub.subscriptions.check(seat.weight());
            end(job, id, false);
            hub.subscriptions.add(seat.weight());
            seats.put(id, seat);
        }
        Route route = new Route(plan);
        job.changes().add(route, plan);
        job.answers().add(id, seat.member.joining(wish.topicPattern(), wish.filter(), route));
        seat.unanswered++;
        job.answers().afterwards.add(() -> {
            seat.unanswered--;
            dropIfVacant(id);
        });
    }

    private void end(Open job, int id, boolean costsTry) {
        Subscriber subscriber = subscribers.remove(id);
        if (subscriber != null) {
            hub.subscriptions.add(-subscriber.weight());
            unindexedCost.add(-subscriber.unindexedCost);
            job.changes().remove(subscriber);
        }
        Replay replay = replays.remove(id);
        if (replay != null) {
            job.answers().tasks.add(replay.stopping());
        }
        Seat seat = seats.remove(id);
        if (seat != null) {
            hub.subscriptions.add(-seat.weight());
            job.answers().tasks.add(seat.member.leaving(costsTry));
        }
    }

    private Plan compile(String topicPattern, String filter) {
        int limit = hub.limits.maxFilterBytes();
        if (filter.length() > limit / 3 && filter.getBytes(UTF_8).length > limit) {
            throw new SluiceException(
                    Code.TOO_LARGE, false, "the filter is longer than the limit of " + limit + " bytes (max-filter)");
        }
        try {
            return Plan.compile(topicPattern, filter);
        } catch (FilterSyntaxException e) {
            throw new SluiceException(Code.BAD_FILTER, false, e.getMessage(), e.column());
        } catch (IllegalArgumentException e) {
            throw new SluiceException(Code.BAD_TOPIC, false, String.valueOf(e.getMessage()));
        }
    }

    private Open open(int requestBytes) {
        if (open != null && Math.max(open.answers().size(), open.changes().size()) >= CHANGES_PER_JOB) {
            seal();
        }
        if (open == null) {
            Answers answers = new Answers();
            open = new Open(
                    new Job.Changes(() -> hub.keeper.inOrder(answers.tasks, () -> {
                        outbox.add(answers, inbox);
                        answers.then.forEach(Runnable::run);
                    })),
                    answers);
        }
        open.answers().requestBytes += requestBytes;
        unansweredBytes += requestBytes;
        return open;
    }
}
