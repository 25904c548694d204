package io.sluice.broker.internal.protocol.http;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.OverflowPolicy;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.queue.IdempotencyKeys;
import io.sluice.broker.internal.runtime.Failures;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.ConnectionServices;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.broker.internal.session.RelayedClient;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.read.EventBatch;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One HTTP client. It takes a request at a time, and an error ends the connection. */
final class HttpConnection extends ProtocolConnection implements Exchange {
    private static final long BEAT_MILLIS = 15_000;
    private static final int IDLE_BEATS = 4;

    /** A client that closes its half this soon has only finished its request. A later one has left its stream. */
    private static final long HALF_CLOSE_MILLIS = 1000;

    /** Only a failed write shows that such a client has left. */
    private static final long HALF_CLOSED_BEAT_MILLIS = 250;

    /** A longer page is refused while memory is short, since it is written in one piece. */
    private static final int SHORT_PAGE_BYTES = 64 << 10;

    private final RequestFramer framer;
    private final InputBuffer input;
    private final InboundMemory inbound;
    private final WebRules rules;
    private final Routes routes;
    private final long epoch;

    @SuppressWarnings("UnnecessaryLambda") // One object, so that it waits for room only once.
    private final Runnable resumePost = () -> execute(this::resumePost);

    private Responses responses = Responses.UNCHECKED;

    private boolean isInRequest;

    /** How many things the connection waits for before it takes more input. */
    private int holds;

    /** The memory of the request that has not been answered, without a {@link #body} that is still coming. */
    private long requestBytes;

    private int longestHead = 2 * RequestFramer.PIECE_BYTES;
    /** What to log if the request succeeds, or null. */
    private @Nullable String change;

    private @Nullable Body body;
    private @Nullable Runnable waitingPost;
    private @Nullable EventStream stream;
    private boolean isStreaming;
    private boolean expectsContinue;
    private @Nullable HttpError error;

    /** The channel has its codec already. */
    HttpConnection(
            PendingConnection pending,
            RequestFramer framer,
            InputBuffer input,
            ConnectionServices services,
            SubscriptionQuota.Account account,
            WebRules rules,
            Routes routes,
            long epoch) {
        super(HttpProvider.NAME, pending, input, services, account);
        this.framer = framer;
        this.input = input;
        this.inbound = services.inbound();
        this.rules = rules;
        this.routes = routes;
        this.epoch = epoch;
    }

    @Override
    protected void receive(Object message) {
        if (((HttpObject) message).decoderResult().isFailure()) {
            throw new HttpError(
                    HttpResponseStatus.BAD_REQUEST, "the request is not HTTP, or its head is longer than 64 KiB");
        }
        isInRequest |= message instanceof HttpRequest;
        chargeDecoder(framer.endMessage());
        if (message instanceof HttpRequest request) {
            requestBytes = input.messageBytes();
            // A request that the rules refuse must not be answered as the one before it.
            responses = Responses.UNCHECKED;
            if (routes.isStandby()) {
                // The next request may be one for the leader.
                HttpUtil.setKeepAlive(request, false);
            }
            responses = Responses.to(request, rules);
            if (request.method().equals(HttpMethod.OPTIONS)
                    && Routes.isHealthCheck(request)
                    && !request.headers().contains(HttpHeaderNames.ORIGIN)) {
                // HAProxy's default method.
                route(routes.find(request.setMethod(HttpMethod.GET)));
            } else if (request.method().equals(HttpMethod.OPTIONS)) {
                respondAndWait(responses.preflight(request));
            } else {
                expectsContinue = HttpUtil.is100ContinueExpected(request);
                route(routes.find(request));
            }
        } else if (message instanceof HttpContent content && body != null) {
            Body reading = body;
            refusingAsHttp(() -> {
                reading.append(content.content());
                if (content instanceof LastHttpContent) {
                    requestBytes += reading.heldBytes();
                    reading.finish();
                    body = null;
                }
            });
        }
    }

    @Override
    public @Nullable String relayingNode() {
        RelayedClient relayed = RelayedClient.on(channel);
        return relayed == null ? null : relayed.node();
    }

    @Override
    public void actAs(User sender) {
        session.setUser(sender);
    }

    @Override
    public void read(Body coming) {
        body = coming;
        if (expectsContinue) {
            send(new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.CONTINUE));
        }
    }

    @Override
    public void holdUntil(CompletableFuture<?> done) {
        await(done, () -> {});
    }

    @Override
    public <T extends @Nullable Object> void answer(CompletableFuture<T> result, Function<T, Page> toPage) {
        await(result, () -> {
            Page page = toPage.apply(result.join());
            if (change != null) {
                session.logChange(change);
            }
            if (page.bytes().length > SHORT_PAGE_BYTES && outbox.isMemoryShort()) {
                throw HttpError.of(new SluiceException(
                        Code.LIMIT_REACHED, true, "the broker has no memory for so long an answer now (total-buffer)"));
            }
            respondAndWait(responses.page(page));
        });
    }

    @Override
    public InboundMessage check(InboundMessage message) {
        return session.check(message);
    }

    @Override
    public void checkRate(int events) {
        session.checkRate(events);
    }

    @Override
    public void publish(Post post, Span bytes) {
        requestBytes = Math.max(requestBytes, bytes.bytes().length);
        hold();
        publishWhenAdmitted(post, bytes, post.batchBytes(bytes));
    }

    @Override
    public void stream(EventStream events, CompletableFuture<OptionalLong> firstId) {
        stream = events;
        // The stream is the last answer, so no later request could get one.
        input.discard();
        if (events.dropsOldest) {
            outbox.dropWhenFull(new OverflowPolicy(null));
        }
        Runnable start = () -> subscribe(events.spec, rejection -> startStream(events, firstId.join(), rejection));
        if (firstId.isDone() && !firstId.isCompletedExceptionally()) {
            start.run();
        } else {
            await(firstId, start);
        }
    }

    @Override
    protected void deliver(Delivery delivery) {
        send(requireNonNull(stream).format(delivery));
    }

    @Override
    protected void onGap(Outbox.Item gap) {
        send(EventStream.format(gap));
        if (gap instanceof Outbox.Completed) {
            reserve().set(ending(null));
        }
    }

    @Override
    protected void onInputEnded() {
        if (stream == null || (isStreaming && ageMillis() > HALF_CLOSE_MILLIS)) {
            super.onInputEnded();
        } else if (isStreaming) {
            sendComments();
        }
    }

    @Override
    protected long unfinishedBytes() {
        return super.unfinishedBytes() + requestBytes + (body == null ? 0 : body.heldBytes());
    }

    @Override
    protected void fail(Throwable failure) {
        if (Failures.unwrap(failure) instanceof HttpError refused) {
            if (refused.code == Code.FORBIDDEN || refused.code == Code.UNAUTHENTICATED) {
                warn("refusing a request from", String.valueOf(refused.getMessage()));
            }
            error = refused;
            abort(null);
        } else {
            super.fail(failure);
        }
    }

    @Override
    protected String causeOfSilentEnd() {
        return error == null ? super.causeOfSilentEnd() : error.code.name().toLowerCase(Locale.ROOT);
    }

    @Override
    protected void onSessionClosed() {
        if (body != null) {
            body.abort();
        }
        body = null;
        waitingPost = null;
    }

    @Override
    protected @Nullable Object closeFrame(@Nullable SluiceException reason) {
        HttpError last = error != null ? error : reason == null ? null : HttpError.of(reason);
        if (isStreaming) {
            return new DefaultLastHttpContent(
                    last == null ? Unpooled.EMPTY_BUFFER : EventStream.event("event: close\n", last.toJson()));
        }
        if (last == null || (!isInRequest && !framer.isInMessage() && error == null)) {
            return null;
        }
        return responses.error(last);
    }

    /** The decoder's buffer grows to the longest line that it has read, and never shrinks. */
    private void chargeDecoder(int headBytes) {
        if (headBytes > longestHead) {
            memory.reserve(2L * (headBytes - longestHead));
            longestHead = headBytes;
        }
    }

    private void route(Routes.Call call) {
        Request request = call.request();
        change = call.route().isChange()
                ? request.head().method() + " " + request.head().uri()
                : null;
        Runnable handle = () -> {
            keepAlive(BEAT_MILLIS, IDLE_BEATS, "the client has been silent for a minute", () -> {});
            refusingAsHttp(() -> call.route().handle(request, this));
        };
        if (call.route().needsLogin().test(request)) {
            logIn(Authorization.credentials(request.head()), handle);
        } else {
            refuseIfUnwelcome(Routes.isHealthCheck(request.head()));
            // Not the user of an earlier request.
            session.setUser(User.NOBODY);
            handle.run();
        }
    }

    /** A refused request is the client's to hear of, and is kept out of the log. */
    private static void refusingAsHttp(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            throw Failures.unwrap(e) instanceof SluiceException refusal ? HttpError.of(refusal) : e;
        }
    }

    /** Takes no more input until the step has run, which it does only after a success. */
    private void await(CompletableFuture<?> done, Runnable step) {
        hold();
        CompletableFuture<?> unused = done.whenComplete((result, failure) -> execute(() -> {
            release();
            if (!session.isClosed()) {
                refusingAsHttp(() -> {
                    done.join();
                    step.run();
                });
            }
        }));
    }

    private void hold() {
        pause(++holds > 0);
    }

    private void release() {
        pause(--holds > 0);
    }

    /** A short body of many lines can make a large batch, which must wait for room as a large frame does. */
    private void publishWhenAdmitted(Post post, Span bytes, long batchBytes) {
        if (session.isClosed()) {
            return;
        }
        if (!inbound.admitsFrame(batchBytes, resumePost)) {
            waitingPost = () -> publishWhenAdmitted(post, bytes, batchBytes);
            return;
        }
        EventBatch events = post.events(bytes);
        int count = events.size();
        requestBytes = 0;
        if (count > 0) {
            refusingAsHttp(() -> session.checkRate(count));
        }
        CompletionCallback outcome = refusal -> {
            boolean isDuplicate = IdempotencyKeys.DUPLICATE.equals(refusal);
            if (refusal != null && !isDuplicate) {
                abort(refusal);
            } else {
                respond(responses.page(
                        isDuplicate
                                ? Page.json("{\"published\":0,\"duplicate\":true}")
                                : Page.count("published", count)));
                release();
            }
        };
        if (count == 0) {
            release();
            respondAndWait(responses.page(Page.count("published", 0)));
        } else if (post.idempotencyKey == null) {
            session.publishAtomically(events, outcome);
        } else {
            session.publishOnce(
                    events, IdempotencyKeys.digestOf(user().name(), post.topic, post.idempotencyKey), outcome);
        }
    }

    private void resumePost() {
        Runnable post = waitingPost;
        waitingPost = null;
        if (post != null) {
            post.run();
        }
    }

    /** The next request waits until this answer has gone to the socket, so that answers cannot pile up unread. */
    private void respondAndWait(FullHttpResponse response) {
        hold();
        respond(response);
        // A closed socket takes no answer, so the requests behind it would wait for ever.
        ChannelFutureListener giveUp = closed -> abort(null);
        reserve().set((Runnable) () -> {
            channel.closeFuture().removeListener(giveUp);
            release();
        });
        channel.closeFuture().addListener(giveUp);
    }

    private void startStream(EventStream events, OptionalLong firstId, @Nullable SluiceException rejection) {
        if (rejection != null) {
            fail(HttpError.of(rejection));
            return;
        }
        isStreaming = true;
        requestBytes = 0;
        send(responses.eventStream(events.takesChunks, epoch));
        send(EventStream.start(firstId));
        announce("");
        sendComments();
    }

    /** They keep proxies from closing the stream, and show when the client has gone. */
    private void sendComments() {
        keepAlive(hasInputEnded() ? HALF_CLOSED_BEAT_MILLIS : BEAT_MILLIS, Long.MAX_VALUE, "", () -> {
            if (channel.isWritable()) {
                send(EventStream.text(":\n\n"));
            }
        });
    }

    private void respond(FullHttpResponse response) {
        logOut();
        isInRequest = false;
        requestBytes = 0;
        send(response);
        if (!responses.staysOpen()) {
            stopReading();
            reserve().set(ending(null));
        }
    }
}
