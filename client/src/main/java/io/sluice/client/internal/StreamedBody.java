package io.sluice.client.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Iterator;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A request's body that one thread writes, a chunk whenever the HTTP client asks for one. It is sent only once. */
final class StreamedBody implements Flow.Publisher<ByteBuffer>, Flow.Subscription {
    private Flow.@Nullable Subscriber<? super ByteBuffer> subscriber;
    private long demand;
    private boolean isCancelled;

    @Override
    public void subscribe(Flow.Subscriber<? super ByteBuffer> reader) {
        boolean isFirst;
        synchronized (this) {
            isFirst = subscriber == null;
            subscriber = isFirst ? reader : subscriber;
            isCancelled |= !isFirst;
        }
        reader.onSubscribe(this);
        if (!isFirst) {
            reader.onError(new IOException("the body cannot be sent again"));
        }
    }

    @Override
    public synchronized void request(long chunks) {
        demand = chunks > Long.MAX_VALUE - demand ? Long.MAX_VALUE : demand + chunks;
        notifyAll();
    }

    @Override
    public synchronized void cancel() {
        isCancelled = true;
        notifyAll();
    }

    /**
     * Writes all the chunks and ends the body, or stops once it is cancelled. Even the end waits to be asked for, because
     * JDK 17 fails if it comes while the subscription is still being set up.
     */
    void writeAll(Iterator<byte[]> chunks, Duration timeoutOfEach) throws InterruptedException, TimeoutException {
        for (Flow.Subscriber<? super ByteBuffer> reader; (reader = awaitDemand(timeoutOfEach)) != null; ) {
            if (!chunks.hasNext()) {
                reader.onComplete();
                return;
            }
            reader.onNext(ByteBuffer.wrap(chunks.next()));
        }
    }

    private synchronized Flow.@Nullable Subscriber<? super ByteBuffer> awaitDemand(Duration timeout)
            throws InterruptedException, TimeoutException {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (demand == 0 && !isCancelled) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                throw new TimeoutException();
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        demand--;
        return isCancelled ? null : subscriber;
    }

    /** Has the HTTP client close the connection, so that the body never ends. */
    void abort() {
        Flow.Subscriber<? super ByteBuffer> reader;
        synchronized (this) {
            reader = isCancelled ? null : subscriber;
            isCancelled = true;
        }
        if (reader != null) {
            reader.onError(new IOException("the body was abandoned"));
        }
    }
}
