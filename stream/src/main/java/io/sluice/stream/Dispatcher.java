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

    private record Lane<T>(ArrayDeque<Task<T>> tasks, Condition filled) {
        long firstTicket() {
            return tasks.isEmpty() ? Long.MAX_VALUE : tasks.element().ticket();
        }
    }

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition emptied = lock.newCondition();

    /** The items for whichever worker is free. */
    private final Lane<T> shared = new Lane<>(new ArrayDeque<>(), lock.newCondition());

    /** By worker, the items that are for it alone. */
    private final List<Lane<T>> own = new ArrayList<>();

    private final Farm<T, ?> farm;
    private final ThreadScope scope;
    private List<Runnable> waitingForRoom = new ArrayList<>();
    private long tickets;
    private boolean ended;
    private volatile int workers;

    Dispatcher(Farm<T, ?> farm, ThreadScope scope) {
        this.farm = farm;
        this.scope = scope;
        while (workers < farm.workers) {
            addWorker();
        }
        scope.onFailure(this::end);
    }

    /** Fixed once the stream has ended. */
    int workers() {
        return workers;
    }

    /** Returns the new worker's number. */
    int addWorker() {
        lock.lock();
        try {
            throwIfEnded();
            Farm.checkSize(own.size() + 1);
            own.add(new Lane<>(
                    new ArrayDeque<>(),
                    farm.scheduling == Farm.Scheduling.ON_DEMAND ? shared.filled() : lock.newCondition()));
            workers = own.size();
            return own.size() - 1;
        } finally {
            lock.unlock();
        }
    }

    void put(T item) {
        lock.lock();
        try {
            while (!tryAdd(item)) {
                scope.await(emptied);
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

    /** Returns the worker's next task, or null at the end of the stream. A worker's tickets only grow. */
    @Nullable
    Task<T> take(int worker) {
        Task<T> task;
        List<Runnable> toWake = List.of();
        lock.lock();
        try {
            Lane<T> mine = own.get(worker);
            while (mine.tasks().isEmpty() && shared.tasks().isEmpty() && !ended) {
                scope.await(mine.filled());
            }
            scope.throwIfFailed();
            boolean isShared = shared.firstTicket() < mine.firstTicket();
            ArrayDeque<Task<T>> tasks = (isShared ? shared : mine).tasks();
            task = tasks.poll();
            // Waking producers only at half lets each add several items for one wake-up.
            if (tasks.size() <= QUEUED_PER_WORKER * (isShared ? workers : 1) / 2) {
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
            own.forEach(lane -> lane.filled().signalAll());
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
        throwIfEnded();
        return switch (farm.scheduling) {
            case ROUND_ROBIN -> tryAddTo(own.get((int) (tickets % workers)), QUEUED_PER_WORKER, item);
            case ON_DEMAND ->
                farm.isForAll.test(item) ? tryAddForAll(item) : tryAddTo(shared, QUEUED_PER_WORKER * workers, item);
            case BROADCAST -> tryAddForAll(item);
        };
    }

    private boolean tryAddTo(Lane<T> lane, int capacity, T item) {
        if (lane.tasks().size() == capacity) {
            return false;
        }
        lane.tasks().add(new Task<>(tickets++, item));
        lane.filled().signal();
        return true;
    }

    private boolean tryAddForAll(T item) {
        for (Lane<T> lane : own) {
            if (lane.tasks().size() == QUEUED_PER_WORKER) {
                return false;
            }
        }
        for (Lane<T> lane : own) {
            lane.tasks().add(new Task<>(tickets++, item));
            lane.filled().signalAll();
        }
        return true;
    }

    private void throwIfEnded() {
        scope.throwIfFailed();
        if (ended) {
            throw new IllegalStateException("the stream has ended");
        }
    }
}
