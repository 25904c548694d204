package io.sluice.broker.internal.wire;

import io.sluice.broker.internal.hub.Inbox;
import io.sluice.broker.internal.hub.Outbox;
import io.sluice.broker.internal.hub.Subscriber;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.FrameReader;
import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Wire;
import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.plan.Plan;
import java.util.Iterator;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A connection's subscriptions, and the SUBSCRIBE and UNSUBSCRIBE frames that change them. */
final class Requests {
    /** Few enough that applying them holds events up for only a few milliseconds. */
    private static final int CHANGES_PER_JOB = 1024;

    /** The answers to one job's requests. They join the outbox when it takes effect, which orders them among the events. */
    static final class Answers implements Outbox.Item {
        final FrameWriter frames = new FrameWriter();
        private int count;
        private long requestBytes;

        @Override
        public long bytes() {
            return frames.size();
        }
    }

    private record Open(Job.Changes changes, Answers answers) {}

    private final Inbox inbox;
    private final Outbox outbox;
    private final Int2ObjectHashMap<Subscriber> subscribers = new Int2ObjectHashMap<>();
    private @Nullable Open open;
    private long unansweredBytes;

    Requests(Inbox inbox, Outbox outbox) {
        this.inbox = inbox;
        this.outbox = outbox;
    }

    void subscribe(FrameReader frame) {
        int id = frame.varint();
        String topicPattern = frame.text();
        String filter = frame.text();
        int unknownOption = frame.unknownRequiredOption();
        Open job = open(frame);
        try {
            if (unknownOption >= 0) {
                throw new SluiceException(Code.UNSUPPORTED, false, "this broker does not know option " + unknownOption);
            }
            Plan plan = compile(topicPattern, filter);
            Subscriber subscriber = new Subscriber(outbox, id);
            job.changes().add(subscriber, plan);
            confirm(job, id, subscribers.put(id, subscriber));
        } catch (SluiceException rejection) {
            job.answers()
                    .frames
                    .begin(Wire.REJECTED)
                    .varint(id)
                    .failure(rejection)
                    .end();
        }
    }

    void unsubscribe(FrameReader frame) {
        int id = frame.varint();
        frame.expectEnd();
        confirm(open(frame), id, subscribers.remove(id));
    }

    /** Puts the requests taken so far into the inbox. */
    void seal() {
        if (open != null) {
            inbox.add(open.changes());
            open = null;
        }
    }

    void removeAll() {
        seal();
        for (Iterator<Subscriber> left = subscribers.values().iterator(); left.hasNext(); ) {
            Job.Changes changes = new Job.Changes(() -> {});
            while (left.hasNext() && changes.size() < CHANGES_PER_JOB) {
                changes.remove(left.next());
            }
            inbox.add(changes);
        }
        subscribers.clear();
    }

    /** The size of the requests whose answers have not been written. */
    long unansweredBytes() {
        return unansweredBytes;
    }

    void onWritten(Answers answers) {
        unansweredBytes -= answers.requestBytes;
    }

    private static Plan compile(String topicPattern, String filter) {
        try {
            return Plan.compile(topicPattern, filter);
        } catch (FilterSyntaxException e) {
            throw new SluiceException(Code.BAD_FILTER, false, e.getMessage(), e.column());
        } catch (IllegalArgumentException e) {
            throw new SluiceException(Code.BAD_TOPIC, false, String.valueOf(e.getMessage()));
        }
    }

    private static void confirm(Open job, int id, @Nullable Subscriber replaced) {
        if (replaced != null) {
            job.changes().remove(replaced);
        }
        job.answers().frames.begin(Wire.CONFIRMED).varint(id).end();
    }

    private Open open(FrameReader request) {
        if (open != null && open.answers().count == CHANGES_PER_JOB) {
            seal();
        }
        if (open == null) {
            Answers answers = new Answers();
            open = new Open(new Job.Changes(() -> outbox.add(answers, inbox)), answers);
        }
        open.answers().count++;
        open.answers().requestBytes += request.array().length;
        unansweredBytes += request.array().length;
        return open;
    }
}
