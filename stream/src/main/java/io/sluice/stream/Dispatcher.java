package io.sluice.stream;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A farm's bounded input, which numbers the items and schedules them. It runs on its callers' threads. */
final class Dispatcher<T> {
    /** Tickets count up from 0 without gaps, in the order that an ordered collector restores. */
    record Task<T>(long ticket, T item) {}

    /** Enough to keep a worker fed while its producer wakes, and few enough to push back early. */
    static final int QUEUED_PER_WORKER = 4;

    private final class Lane {
        final ArrayDeque<Task<T>> tasks = new ArrayDeque<>();
        final Condition filled = lock.newCondition();
    }

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition emptied = lock.newCondition();
    private final List<Lane> lanes = new ArrayList<>();
    private final int laneCapacity;
    private final int copies;
    private final Crew crew;
    private List<Runnable> waitingForRoom = new ArrayList<>();
    private long tickets;
    private boolean ended;

    Dispatcher(Farm.Scheduling scheduling, int workers, Crew crew) {
        boolean shared = scheduling == Farm.Scheduling.ON_DEMAND;
        for (int i = 0; i < (shared ? 1 : workers); i++) {
            lanes.add(new Lane());
        }
        this.laneCapacity = QUEUED_PER_WORKER * (shared ? workers : 1);
        this.copies = scheduling == Farm.Scheduling.BROADCAST ? workers : 1;
        this.crew = crew;
        crew.onFailure(this::end);
    }

    void put(T item) {
        lock.lock();
        try {
            while (!tryAdd(item)) {
                crew.await(emptied);
            }
        } finally {
            lock.unlock();
        }
    }

    boolean offer(T item, Runnable whenRoom) {
        lock.lock();
        try {
            // Newcomers wait behind those who were refused, or they could keep the queue from ever falling to half.
            if (waitingForRoom.isEmpty() && tryAdd(item)) {
                return true;
            }
            waitingForRoom.add(whenRoom);
            return false;
        } finally {
            lock.unlock();
        }
    }

    /** Returns the worker's next task, or null at the end of the stream. */
    @Nullable
    Task<T> take(int worker) {
        Lane lane = lanes.get(worker % lanes.size());
        Task<T> task;
        List<Runnable> toWake = List.of();
        lock.lock();
        try {
            while (lane.tasks.isEmpty() && !ended) {
                crew.await(lane.filled);
            }
            crew.throwIfFailed();
            task = lane.tasks.poll();
            // Waking producers only at half lets each add several items for one wake-up.
            if (lane.tasks.size() <= laneCapacity / 2) {
                emptied.signalAll();
                toWake = takeWaiting();
            }
        } finally {
            lock.unlock();
        }
        toWake.forEach(Runnable::run);
        return task;
    }

    void end() {
        List<Runnable> toWake;
        lock.lock();
        try {
            ended = true;
            emptied.signalAll();
            lanes.forEach(lane -> lane.filled.signalAll());
            toWake = takeWaiting();
        } finally {
            lock.unlock();
        }
        toWake.forEach(Runnable::run);
    }

    /** The first ticket that no item has. Fixed once the stream has ended. */
    long nextTicket() {
        lock.lock();
        try {
            return tickets;
        } finally {
            lock.unlock();
        }
    }

    private List<Runnable> takeWaiting() {
        if (waitingForRoom.isEmpty()) {
            return List.of();
        }
        List<Runnable> waiting = waitingForRoom;
        waitingForRoom = new ArrayList<>();
        return waiting;
    }

    private boolean tryAdd(T item) {
        crew.throwIfFailed();
        if (ended) {
            throw new IllegalStateException("the stream has ended");
        }
        for (int copy = 0; copy < copies; copy++) {
            if (laneOf(tickets + copy).tasks.size() == laneCapacity) {
                return false;
            }
        }
        for (int copy = 0; copy < copies; copy++) {
            Lane lane = laneOf(tickets);
            lane.tasks.add(new Task<>(tickets++, item));
            lane.filled.signal();
        }
        return true;
    }

    private Lane laneOf(long ticket) {
        return lanes.get((int) (ticket % lanes.size()));
    }
}
