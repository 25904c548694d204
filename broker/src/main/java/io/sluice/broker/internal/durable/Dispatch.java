package io.sluice.broker.internal.durable;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.delivery.Mark;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.Parcel;
import io.sluice.broker.internal.store.Definition;
import io.sluice.broker.internal.store.Entry;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Wire;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Lends a backlog's events to its members until they are acknowledged. It lasts while there are members, or things to write. */
final class Dispatch implements Feeds.Feed {
    /** An event that has been read from the backlog and is not yet settled. */
    private static final class Loan {
        Entry entry;

        /** Who has it or, once it has come back, who had it last. */
        @Nullable
        Member member;

        long lentAt;

        Loan(Entry entry) {
            this.entry = entry;
        }
    }

    private final Keeper keeper;
    private final Backlog backlog;
    private final boolean isGroup;
    private final Runnable wake;
    private final DeadLetters deadLetters;

    /** Whoever has waited longest first. */
    private final Set<Member> members = new LinkedHashSet<>();

    // By offset.
    private final Map<Long, Loan> lent = new HashMap<>();
    private final TreeMap<Long, Loan> returned = new TreeMap<>();

    // What the store has yet to hear of.
    private List<Entry> tried = new ArrayList<>(0);
    private List<Entry> acknowledged = new ArrayList<>(0);

    /** The entries below this offset have been read. */
    private long cursor;

    Dispatch(Keeper keeper, Backlog backlog) {
        this.keeper = keeper;
        this.backlog = backlog;
        this.isGroup = backlog.kind() == Definition.Kind.GROUP;
        this.wake = keeper.waking(this);
        this.deadLetters = new DeadLetters(keeper, backlog.definition().name(), this::remove);
    }

    void join(Member member) {
        if (!isGroup) {
            dismissAll(new SluiceException(Code.CONFLICT, false, "another connection has taken over " + backlog));
        }
        members.add(member);
        member.dispatch = this;
        keeper.feeds.wake(this);
    }

    void leave(Member member, boolean costsTry) {
        members.remove(member);
        member.dispatch = null;
        List.copyOf(member.unsettled).forEach(offset -> takeBack(loan(offset), costsTry));
        keeper.feeds.wake(this);
    }

    void dismissAll(SluiceException reason) {
        for (Member member : List.copyOf(members)) {
            member.outbox.add(new Outbox.Ended(member.id, reason));
            leave(member, false);
        }
    }

    /** An acknowledgement counts even if it is late, and the event is by now with another member. */
    void settle(Member member, long offset, boolean isAck) {
        member.isDoubted = false;
        if (!member.unsettled.isEmpty() && member.unsettled.iterator().next() == offset) {
            member.progressAt = System.nanoTime();
        }
        Loan loan = lent.get(offset);
        if (isAck) {
            Loan settled = loan != null ? endLoan(loan) : returned.remove(offset);
            if (settled != null) {
                remove(settled.entry);
            }
        } else if (loan != null && member.equals(loan.member)) {
            takeBack(loan, true);
        }
        keeper.feeds.wake(this);
    }

    void writeSettlements() {
        List<Entry> rewritten = tried;
        List<Entry> released = acknowledged;
        tried = new ArrayList<>(0);
        acknowledged = new ArrayList<>(0);
        keeper.store.transaction().onFailure(() -> {
            tried = rewritten;
            acknowledged = released;
        });
        if (backlog.kind() != Definition.Kind.DELETED) {
            rewritten.forEach(entry -> keeper.ledger.rewrite(backlog, entry));
            released.forEach(entry -> keeper.ledger.release(backlog, entry));
        }
        keeper.feeds.wake(this);
    }

    /** Says whether it has anything left to time. */
    boolean runTimers(long now) {
        if (backlog.kind() == Definition.Kind.DELETED) {
            return false;
        }
        for (Member member : members) {
            while (!member.unsettled.isEmpty() && !member.isCommon) {
                Loan oldest = loan(member.unsettled.iterator().next());
                if (Math.min(now - oldest.lentAt, now - member.progressAt)
                        < keeper.policy.ackTimeout().toNanos()) {
                    break;
                }
                member.isDoubted = true;
                takeBack(oldest, true);
                keeper.feeds.wake(this);
            }
        }
        deadLetters.sendSome(now);
        return !lent.isEmpty() || !deadLetters.isEmpty();
    }

    @Override
    public boolean serve() {
        if (members.isEmpty()) {
            if (tried.isEmpty() && acknowledged.isEmpty() && deadLetters.isEmpty() && equals(backlog.dispatch)) {
                // The entries of a deleted backlog are left for the purge, even those that were acknowledged.
                if (backlog.kind() != Definition.Kind.DELETED) {
                    backlog.raiseFloor(returned.isEmpty() ? cursor : returned.firstKey());
                }
                backlog.dispatch = null;
            }
            return false;
        }
        if (returned.isEmpty() && !backlog.mayHaveEntriesFrom(cursor)) {
            return false;
        }
        Turn turn = new Turn();
        returned.values().removeIf(loan -> turn.lend(loan, true));
        int wanted = Math.min(Feeds.ENTRIES_PER_TURN, turn.room());
        List<Entry> entries = wanted == 0 ? List.of() : keeper.ledger.entries(backlog, cursor, wanted);
        for (Entry entry : entries) {
            if (entry.tries() >= keeper.policy.maxTries()) {
                deadLetters.add(entry);
            } else if (!turn.lend(new Loan(entry), entry.offset() < Math.max(backlog.watermark(), backlog.sentUpTo))) {
                break;
            }
            cursor = entry.offset() + 1;
        }
        backlog.sentUpTo = Math.max(backlog.sentUpTo, cursor);
        if (keeper.store.isWritable() && backlog.sentUpTo > backlog.watermark()) {
            backlog.raiseWatermark(keeper.store.transaction(), backlog.sentUpTo);
        }
        turn.parcels.values().removeIf(parcel -> parcel.count() == 0);
        turn.parcels.forEach((member, parcel) -> keeper.feeds.send(member.outbox, parcel));
        if (isGroup) {
            keeper.feeds.watch(this);
        }
        return !entries.isEmpty() || !turn.parcels.isEmpty();
    }

    private void takeBack(Loan loan, boolean costsTry) {
        endLoan(loan);
        if (isGroup && costsTry) {
            loan.entry = loan.entry.tried();
            tried.add(loan.entry);
            keeper.feeds.writeSoon(this);
        }
        if (loan.entry.tries() >= keeper.policy.maxTries()) {
            deadLetters.add(loan.entry);
        } else {
            returned.put(loan.entry.offset(), loan);
        }
    }

    private Loan endLoan(Loan loan) {
        lent.remove(loan.entry.offset());
        Member member = requireNonNull(loan.member);
        member.unsettled.remove(loan.entry.offset());
        member.hasLastTry &= !isLastTry(loan);
        return loan;
    }

    private Loan loan(long offset) {
        return requireNonNull(lent.get(offset));
    }

    private boolean isLastTry(Loan loan) {
        return loan.entry.tries() > 0 && loan.entry.tries() == keeper.policy.maxTries() - 1;
    }

    private void remove(Entry entry) {
        acknowledged.add(entry);
        keeper.feeds.writeSoon(this);
    }

    int memberCount() {
        return members.size();
    }

    /** The members that can take events now, in rotation, and what each has been given. */
    private final class Turn {
        final Map<Member, Parcel> parcels = new HashMap<>();

        private final ArrayDeque<Member> able = members.stream()
                .filter(member -> member.room() > 0 && member.outbox.hasRoomForPaced(wake))
                .collect(Collectors.toCollection(ArrayDeque::new));

        int room() {
            return (int) Math.min(
                    Integer.MAX_VALUE, able.stream().mapToLong(Member::room).sum());
        }

        /** Says whether a member took it. One that has failed with an event gets it again only if it is alone. */
        boolean lend(Loan loan, boolean isRedelivery) {
            Member member = able.stream()
                    .filter(each -> !each.equals(loan.member) || members.size() == 1)
                    .filter(each -> !each.hasLastTry || !isLastTry(loan))
                    .findFirst()
                    .orElse(null);
            if (member == null) {
                return false;
            }
            Parcel parcel = parcels.computeIfAbsent(member, unused -> Parcel.paced());
            long mark = Mark.of(loan.entry.offset(), isRedelivery ? Wire.REDELIVERED : 0);
            int event = keeper.ledger.read(loan.entry, parcel.events());
            if (!member.outbox.reader().mayRead(parcel.events(), event)) {
                // The right has been taken away since the event was stored.
                parcel.events().truncate(event);
                remove(loan.entry);
                return true;
            }
            parcel.add(event, mark, member.id);
            loan.member = member;
            loan.lentAt = System.nanoTime();
            lent.put(loan.entry.offset(), loan);
            member.unsettled.add(loan.entry.offset());
            member.hasLastTry |= isLastTry(loan);
            able.remove(member);
            if (member.room() > 0 && parcel.bytes() < Feeds.PARCEL_BYTES) {
                able.add(member);
            }
            members.remove(member);
            members.add(member);
            return true;
        }
    }
}
