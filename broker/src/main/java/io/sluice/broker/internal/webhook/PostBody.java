package io.sluice.broker.internal.webhook;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.protocol.Envelope;
import io.sluice.broker.internal.protocol.FrameEncoder;
import java.net.http.HttpRequest;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a post carries: the event's body, or its envelope if it came through a filter set. It is encoded a chunk at a
 * time from the bytes that all queues share. For any thread.
 */
final class PostBody {
    private static final int CHUNK_BYTES = 16 << 10;

    private final AtomicLong chunksSent = new AtomicLong();
    private volatile @Nullable Delivery delivery;
    private volatile boolean isSent;

    /** Made when it is first needed, since an envelope takes a pass over the event. */
    private volatile @Nullable Consumer<FrameEncoder> content;

    PostBody(Delivery delivery) {
        this.delivery = delivery;
    }

    /** Like the other ways to read it, this throws {@link CancellationException} once the body has been dropped. */
    Delivery delivery() {
        Delivery held = delivery;
        if (held == null) {
            throw new CancellationException();
        }
        return held;
    }

    void forEachChunk(Consumer<ByteBuffer> action) {
        FrameEncoder.chunksOf(content(), CHUNK_BYTES).forEachRemaining(chunk -> action.accept(ByteBuffer.wrap(chunk)));
    }

    HttpRequest.BodyPublisher publisher() {
        long length = FrameEncoder.lengthOf(content());
        return length == 0
                ? HttpRequest.BodyPublishers.noBody()
                : HttpRequest.BodyPublishers.fromPublisher(HttpRequest.BodyPublishers.ofByteArrays(this::send), length);
    }

    long chunksSent() {
        return chunksSent.get();
    }

    /** Whether the client has taken the last chunk. */
    boolean isSent() {
        return isSent;
    }

    /** For when it is to be sent again. */
    void rewind() {
        isSent = false;
    }

    boolean isDropped() {
        return delivery == null;
    }

    void drop() {
        delivery = null;
        content = null;
    }

    private Consumer<FrameEncoder> content() {
        Delivery event = delivery();
        Consumer<FrameEncoder> made = content;
        if (made == null) {
            made = event.matches() == null ? out -> out.bytes(event::body, null) : Envelope.of(event)::writeTo;
            content = made;
        }
        return made;
    }

    private Iterator<byte[]> send() {
        Iterator<byte[]> chunks = FrameEncoder.chunksOf(content(), CHUNK_BYTES);
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return chunks.hasNext();
            }

            @Override
            public byte[] next() {
                byte[] chunk = chunks.next();
                chunksSent.incrementAndGet();
                isSent = !chunks.hasNext();
                return chunk;
            }
        };
    }
}
