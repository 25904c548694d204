package io.sluice.broker.internal.protocol.sluice;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.delivery.OverflowPolicy;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.ReplayEnd;
import io.sluice.broker.internal.session.Connection;
import io.sluice.broker.internal.session.ConnectionServices;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.JoinSpec;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.broker.internal.session.RelayedClient;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.session.View;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.FrameDecoder;
import io.sluice.client.internal.FrameReader;
import io.sluice.client.internal.Hello;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.SubscribeFields;
import io.sluice.client.internal.Welcome;
import io.sluice.client.internal.Wire;
import org.jspecify.annotations.Nullable;

/** One client of the native protocol. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
final class NativeConnection extends Connection {
    private static final int DEFAULT_HEARTBEAT_MILLIS = 10_000;
    private static final int MIN_HEARTBEAT_MILLIS = 100;
    private static final int MAX_HEARTBEAT_MILLIS = 600_000;

    private final FrameDecoder decoder = new FrameDecoder();
    private final PublishWindow publishes;
    private final Steps steps;
    private final FrameOutput output;
    private final Limits limits;
    private final long epoch;
    private boolean hasHello;

    NativeConnection(
            PendingConnection pending,
            InputBuffer input,
            ConnectionServices services,
            Limits limits,
            Meters meters,
            long epoch) {
        super(NativeProvider.NAME, pending, input, services);
        this.limits = limits;
        this.epoch = epoch;
        this.publishes = new PublishWindow(session, limits, meters);
        this.steps = new Steps(session, limits, meters, this::writeSoon);
        this.output = new FrameOutput(channel, session, outbox, publishes, steps);
    }

    void install() {
        channel.pipeline().addLast(decoder, this);
    }

    @Override
    protected void onMessage(Object message) {
        FrameReader frame = (FrameReader) message;
        if (hasHello == (frame.type() == Wire.HELLO)) {
            throw frame.malformed("HELLO must come first, and only once");
        }
        switch (frame.type()) {
            case Wire.PUBLISH -> {
                if (!publishes.take(frame)) {
                    continueWith(frame);
                }
            }
            case Wire.SUBSCRIBE -> subscribe(frame);
            case Wire.UNSUBSCRIBE -> {
                int id = frame.varint();
                frame.expectEnd();
                session.unsubscribe(id, frame.array().length);
            }
            case Wire.DELETE -> {
                int id = frame.varint();
                String name = frame.text();
                frame.expectEnd();
                session.deleteQueue(id, name, frame.array().length);
            }
            case Wire.SETTLE -> settle(frame);
            case Wire.STEP -> steps.take(frame);
            case Wire.HEARTBEAT -> frame.expectEnd();
            case Wire.HELLO -> {
                Hello hello = Hello.read(frame);
                hasHello = true;
                logIn(requireNonNullElse(hello.credentials(), new Credentials("", "")), () -> welcome(hello));
            }
            default -> throw frame.malformed("a client does not send this type");
        }
    }

    @Override
    protected boolean write() {
        return output.write();
    }

    @Override
    protected long unsentBytes() {
        return output.unsentBytes();
    }

    @Override
    protected long unfinishedBytes() {
        return decoder.unfinishedBytes() + publishes.heldBytes() + steps.unsentBytes();
    }

    @Override
    protected boolean isCongested() {
        return steps.isCongested() || (steps.hasTooManyUnsent() && channel.isActive());
    }

    @Override
    protected void onSessionClosed() {
        decoder.discard();
    }

    @Override
    protected void endWith(@Nullable SluiceException reason) {
        output.endWith(requireNonNull(reason));
    }

    private void welcome(Hello hello) {
        if (hello.whenSlow() != null) {
            outbox.dropWhenFull(overflowPolicy(hello.whenSlow()));
        }
        if (hello.producer() != null) {
            session.identifyProducer(hello.producer());
        }
        int asked = hello.heartbeatMillis();
        int heartbeat = asked == 0
                ? DEFAULT_HEARTBEAT_MILLIS
                : Math.max(MIN_HEARTBEAT_MILLIS, Math.min(MAX_HEARTBEAT_MILLIS, asked));
        decoder.setMaxFrameBytes(limits.maxFrameBytes());
        announce("");
        Welcome welcome = new Welcome(
                Wire.VERSION,
                heartbeat,
                limits.maxFrameBytes(),
                limits.maxEventBytes(),
                limits.maxFilterBytes(),
                PublishWindow.CREDIT_BYTES,
                hello.wantsEpoch() ? epoch : 0,
                hello.asksForSets(),
                RelayedClient.on(channel) != null);
        channel.writeAndFlush(welcome.write().toBuffer(channel.alloc()));
        keepAlive(
                heartbeat,
                Wire.MISSED_HEARTBEATS,
                "the client has missed " + Wire.MISSED_HEARTBEATS + " heart-beats",
                () -> {
                    output.requestHeartbeat();
                    onOutput();
                });
    }

    private void subscribe(FrameReader frame) {
        int id = frame.varint();
        String topicPattern = frame.text();
        String filter = frame.text();
        int bytes = frame.array().length;
        try {
            SubscribeFields options = SubscribeFields.read(frame);
            View view = new View(options.select(), options.wantsTimes());
            if (options.joins() && options.storage() instanceof Storage.Queue queue) {
                if (!topicPattern.equals("#") || !filter.isEmpty() || options.set() != null || options.end() != null) {
                    throw new SluiceException(
                            Code.BAD_REQUEST,
                            false,
                            "a queue is joined as it is defined: with the pattern #, and no filter, filter set or end");
                }
                session.join(
                        new JoinSpec(id, queue.name(), queue.window(), options.wantsPayloads(), false, view), bytes);
                return;
            }
            SubscriptionSpec spec = new SubscriptionSpec(id, topicPattern, filter, options.storage()).with(view);
            spec = options.set() == null ? spec : spec.withSet(options.set(), options.wantsPayloads());
            session.subscribe(options.end() == null ? spec : spec.until(replayEnd(options.end())), bytes);
        } catch (SluiceException badOption) {
            session.answer(id, badOption, bytes);
        }
    }

    private void settle(FrameReader frame) {
        while (frame.hasMore()) {
            QueueConsumer consumer = session.consumer(frame.varint());
            long offset = frame.varlong();
            int outcome = frame.varint();
            Disposition disposition = switch (outcome) {
                case Wire.SETTLE_ACK -> Disposition.ACCEPTED;
                case Wire.SETTLE_NACK -> Disposition.FAILED;
                case Wire.SETTLE_IN_PROGRESS -> Disposition.IN_PROGRESS;
                default -> throw frame.malformed("the outcome " + outcome + " is unknown");
            };
            session.settle(consumer, offset, disposition);
        }
    }

    private static ReplayEnd replayEnd(SubscribeFields.End end) {
        return switch (end.kind()) {
            case SubscribeFields.End.OFFSET -> new ReplayEnd.AtOffset(end.value());
            case SubscribeFields.End.TIME -> new ReplayEnd.AtTime(end.value());
            default -> new ReplayEnd.Now(true, end.value());
        };
    }

    private static OverflowPolicy overflowPolicy(String keyField) {
        try {
            return new OverflowPolicy(keyField.isEmpty() ? null : keyField);
        } catch (IllegalArgumentException e) {
            throw new SluiceException(Code.BAD_REQUEST, false, String.valueOf(e.getMessage()));
        }
    }
}
