package io.sluice.client;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.NotSslRecordException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.FrameDecoder;
import io.sluice.client.internal.FrameReader;
import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Hello;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.client.internal.Transport;
import io.sluice.client.internal.Welcome;
import io.sluice.client.internal.Wire;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** One TCP connection of a client, from its handshake to its end. Everything here runs on the network thread. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
final class Link extends ChannelInboundHandlerAdapter {
    /** What a link reports. */
    interface Owner {
        void onWelcome(Link link, Welcome welcome);

        void onAnswer(Outgoing.Request request, @Nullable SluiceException rejection);

        void onPublishFailed(SluiceException cause);

        void onStored(FrameReader frame);

        void onMissed(long events);

        void onEnded(int id, SluiceException cause);

        void onBounded(int id, long limit);

        void onCompleted(int id);

        /** The publishes and requests that were sent and not answered are in the order of sending. */
        void onEnd(SluiceException cause, List<Outgoing> unanswered);
    }

    /** Hears how the handshake ends. The owner hears only of a link that has been accepted. */
    interface Handshake {
        boolean accepts(Welcome welcome);

        void onFailed(SluiceException cause);
    }

    static final int HANDSHAKE_MILLIS = 10_000;

    /** A delivery carries an event and the ids of all the subscriptions that it matched, so it can exceed any publish. */
    private static final int MAX_INCOMING_FRAME_BYTES = 1 << 30;

    private static final int REQUEST_BYTES_PER_WRITE = 32 << 10;

    private final Channel channel;
    private final Handshake handshake;
    private final Owner owner;
    private final SendQueue queue;
    private final HandlerThread handlers;
    private final Settlements settlements;
    private final FrameDecoder decoder = new FrameDecoder();
    private final ArrayDeque<Outgoing.Batch> unacknowledged = new ArrayDeque<>();
    private final ArrayDeque<Outgoing.Request> unanswered = new ArrayDeque<>();
    private final Map<Integer, CompletableFuture<Void>> steps = new HashMap<>();
    private @Nullable Future<?> timer;
    private @Nullable SluiceException endedBy;
    private boolean welcomed;
    private long credit;
    private long requestsAnswered;
    private int silentIntervals;

    Link(
            Channel channel,
            Handshake handshake,
            Owner owner,
            SendQueue queue,
            Settlements settlements,
            HandlerThread handlers) {
        this.channel = channel;
        this.handshake = handshake;
        this.owner = owner;
        this.queue = queue;
        this.handlers = handlers;
        this.settlements = settlements;
    }

    void start(Hello hello) {
        channel.pipeline().addLast(decoder, this);
        channel.write(channel.alloc().ioBuffer().writeInt(Wire.MAGIC));
        write(hello.write());
        channel.flush();

        timer = channel.eventLoop()
                .schedule(
                        () -> end(new SluiceException(
                                Code.TIMEOUT, true, "no answer to the handshake; is it a Sluice broker?")),
                        HANDSHAKE_MILLIS,
                        TimeUnit.MILLISECONDS);
        adjustReading();
    }

    /** Sends what is waiting, as far as credit and the socket allow. */
    void send() {
        sendSettlements();
        FrameWriter requests = new FrameWriter(0);
        for (Outgoing next; channel.isWritable() && (next = queue.poll(credit > 0)) != null; ) {
            if (next instanceof Outgoing.Request request) {
                // Acknowledgements made before an unsubscribe must get there before it.
                sendSettlements();
                request.writeTo(requests);
                unanswered.add(request);
            } else if (next instanceof Outgoing.Step step) {
                requests.append(step.frame());
                steps.put(step.id(), step.answer());
            }
            if (next instanceof Outgoing.Batch || requests.size() >= REQUEST_BYTES_PER_WRITE) {
                write(requests);
                requests.clear();
            }
            if (next instanceof Outgoing.Batch batch) {
                credit -= batch.bytes() - Wire.LENGTH_BYTES;
                batch.requestsBefore = requestsAnswered + unanswered.size();
                unacknowledged.add(batch);
                write(batch.frame.end());
            }
        }
        write(requests);
        channel.flush();
        adjustReading();
    }

    void adjustReading() {
        boolean isAwaitingAnswer = !unacknowledged.isEmpty() || !unanswered.isEmpty() || !steps.isEmpty();
        channel.config().setAutoRead(!welcomed || handlers.hasRoom(isAwaitingAnswer));
    }

    void end(SluiceException cause) {
        endedBy = endedBy == null ? cause : endedBy;
        decoder.discard();
        channel.close();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        FrameReader frame = (FrameReader) message;
        if (welcomed == (frame.type() == Wire.WELCOME) && frame.type() != Wire.CLOSE) {
            throw frame.malformed("WELCOME must come first, and only once");
        }
        switch (frame.type()) {
            case Wire.DELIVER -> handlers.deliver(frame);
            case Wire.STORED, Wire.MATCHED -> {
                owner.onStored(frame);
                handlers.deliver(frame);
            }
            case Wire.MISSED -> owner.onMissed(frame.varlong());
            case Wire.ENDED -> owner.onEnded(frame.varint(), frame.failure());
            case Wire.BOUNDED -> owner.onBounded(frame.varint(), frame.varlong());
            case Wire.COMPLETED -> owner.onCompleted(frame.varint());
            case Wire.STEPPED -> stepped(frame);
            case Wire.ACK -> acknowledge(frame.varlong(), frame.varlong());
            case Wire.REFUSED -> refuse(frame.varlong(), frame.failure());
            case Wire.CONFIRMED -> owner.onAnswer(answered(frame), null);
            case Wire.REJECTED -> owner.onAnswer(answered(frame), frame.failure());
            case Wire.WELCOME -> welcome(Welcome.read(frame));
            case Wire.CLOSE -> end(frame.failure());
            case Wire.HEARTBEAT -> frame.expectEnd();
            default -> throw frame.malformed("the type is unknown");
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        silentIntervals = 0;
        if (welcomed) {
            send();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (welcomed && channel.isWritable()) {
            // Later, because this may be called from inside the flush of a send.
            channel.eventLoop().execute(this::send);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
        Throwable cause = Transport.unwrap(error);
        if (cause instanceof MalformedFrameException malformed) {
            end(
                    welcomed
                            ? malformed.toFailure()
                            : new SluiceException(
                                    Code.PROTOCOL_ERROR, false, "what answers there is not a Sluice broker"));
        } else if (!welcomed && cause instanceof SSLException) {
            String problem = cause instanceof NotSslRecordException
                    ? "the broker does not speak it on this port"
                    : cause.getMessage();
            end(new SluiceException(Code.DISCONNECTED, false, "TLS failed: " + problem));
        } else {
            end(new SluiceException(Code.DISCONNECTED, true, "the connection was lost: " + Transport.describe(cause)));
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        stopTimer();
        SluiceException cause = endedBy != null
                ? endedBy
                : new SluiceException(Code.DISCONNECTED, true, "the connection was closed by the other side");
        if (!welcomed) {
            handshake.onFailed(cause);
            return;
        }
        List<Outgoing> open = new ArrayList<>();
        for (Outgoing.Batch batch : unacknowledged) {
            for (; requestsAnswered < batch.requestsBefore; requestsAnswered++) {
                open.add(unanswered.remove());
            }
            open.add(batch);
        }
        open.addAll(unanswered);
        owner.onEnd(cause, open);
        SluiceException unknown = new SluiceException(
                Code.DISCONNECTED,
                false,
                "the step got no answer, and its event comes again unless it committed: " + cause.getMessage());
        steps.values().forEach(answer -> answer.completeExceptionally(unknown));
    }

    private void sendSettlements() {
        FrameWriter frames = settlements.take();
        if (frames != null) {
            write(frames);
        }
    }

    private void welcome(Welcome welcome) {
        if (!handshake.accepts(welcome)) {
            end(new SluiceException(Code.CLOSED, true, "another server is preferred"));
            return;
        }
        welcomed = true;
        credit = welcome.credit();
        decoder.setMaxFrameBytes(MAX_INCOMING_FRAME_BYTES);
        stopTimer();
        timer = channel.eventLoop()
                .scheduleWithFixedDelay(
                        this::beat, welcome.heartbeatMillis(), welcome.heartbeatMillis(), TimeUnit.MILLISECONDS);
        owner.onWelcome(this, welcome);
    }

    private void beat() {
        // While the client is not reading, silence proves nothing.
        if (channel.config().isAutoRead() && ++silentIntervals > Wire.MISSED_HEARTBEATS) {
            end(new SluiceException(
                    Code.TIMEOUT, true, "the broker has missed " + Wire.MISSED_HEARTBEATS + " heart-beats"));
            // Past TLS, which would wait for seconds to say goodbye through a full socket.
            Optional.ofNullable(channel.pipeline().firstContext()).ifPresent(ChannelHandlerContext::close);
        } else if (channel.isWritable()) {
            write(new FrameWriter().begin(Wire.HEARTBEAT).end());
            channel.flush();
        }
    }

    private void acknowledge(long sequence, long returnedCredit) {
        credit += returnedCredit;
        while (!unacknowledged.isEmpty() && unacknowledged.element().lastSequence() <= sequence) {
            unacknowledged.remove().acknowledge();
        }
    }

    private void refuse(long sequence, SluiceException cause) {
        for (Outgoing.Batch batch : unacknowledged) {
            if (sequence >= batch.firstSequence && sequence <= batch.lastSequence()) {
                int event = (int) (sequence - batch.firstSequence);
                if (!batch.awaited.get(event)) {
                    owner.onPublishFailed(cause);
                }
                batch.answers.get(event).completeExceptionally(cause);
            }
        }
    }

    private void stepped(FrameReader frame) {
        int id = frame.varint();
        SluiceException refusal = frame.hasMore() ? frame.failure() : null;
        CompletableFuture<Void> answer = steps.remove(id);
        if (answer == null) {
            throw frame.malformed("it answers no step");
        } else if (refusal == null) {
            answer.complete(null);
        } else {
            answer.completeExceptionally(refusal);
        }
    }

    private Outgoing.Request answered(FrameReader frame) {
        int id = frame.varint();
        if (unanswered.isEmpty() || unanswered.element().id() != id) {
            throw frame.malformed("it answers no request");
        }
        requestsAnswered++;
        return unanswered.remove();
    }

    private void write(FrameWriter frames) {
        if (frames.size() > 0) {
            channel.write(frames.toBuffer(channel.alloc()), channel.voidPromise());
        }
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
    }
}
