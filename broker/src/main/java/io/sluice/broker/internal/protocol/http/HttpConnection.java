package io.sluice.broker.internal.protocol.http;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.sluice.broker.internal.admin.Inspector;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.OverflowPolicy;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.runtime.Failures;
import io.sluice.broker.internal.session.ConnectionServices;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.read.EventBatch;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One HTTP client. It takes a request at a time, and an error ends the connection. */
final class HttpConnection extends ProtocolConnection {
    private static final String TOPICS = "/topics/";
    private static final long BEAT_MILLIS = 15_000;
    private static final int IDLE_BEATS = 4;

    /** A longer page is refused while memory is short, since it is written in one piece. */
    private static final int SHORT_PAGE_BYTES = 64 << 10;

    private final RequestFramer framer;
    private final InputBuffer input;
    private final InboundMemory inbound;
    private final WebRules rules;
    private final Inspector inspector;
    private final Limits limits;
    private final long epoch;

    @SuppressWarnings("UnnecessaryLambda") // One object, so that it waits for room only once.
    private final Runnable resumePost = () -> execute(this::resumePost);

    private Responses responses = Responses.UNCHECKED;

    private boolean isInRequest;

    /** The memory of the request that has not been answered, without a {@link #body} that is still coming. */
    private long requestBytes;

    private int longestHead = 2 * RequestFramer.PIECE_BYTES;
    private @Nullable Body body;
    private @Nullable Runnable waitingPost;
    private @Nullable EventStream stream;
    private boolean isStreaming;
    private boolean takesChunks;
    private @Nullable HttpError error;

    /** The channel has its codec already. */
    HttpConnection(
            PendingConnection pending,
            RequestFramer framer,
            InputBuffer input,
            ConnectionServices services,
            SubscriptionQuota.Account account,
            WebRules rules,
            Inspector inspector,
            Limits limits,
            long epoch) {
        super(HttpProvider.NAME, pending, input, services, account);
        this.framer = framer;
        this.input = input;
        this.inbound = services.inbound();
        this.rules = rules;
        this.inspector = inspector;
        this.limits = limits;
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
            responses = Responses.to(request, rules);
            if (request.method().equals(HttpMethod.OPTIONS)) {
                respondAndWait(responses.preflight(request));
            } else if (Target.of(request).path().equals(Pages.HEALTH)) {
                refuseIfUnwelcome();
                route(request);
            } else {
                logIn(Authorization.credentials(request), () -> route(request));
            }
        } else if (message instanceof HttpContent content && body != null) {
            body.append(content.content());
            if (content instanceof LastHttpContent) {
                Body whole = body;
                body = null;
                whole.finish();
            }
        }
    }

    @Override
    protected void deliver(Delivery delivery) {
        send(requireNonNull(stream).format(delivery));
    }

    @Override
    protected void onGap(Outbox.Item gap) {
        send(EventStream.format(gap));
    }

    @Override
    protected long unfinishedBytes() {
        return super.unfinishedBytes() + requestBytes + (body == null ? 0 : body.size());
    }

    @Override
    protected void fail(Throwable failure) {
        if (failure instanceof HttpError refused) {
            if (refused.status.equals(HttpResponseStatus.FORBIDDEN)) {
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

    private void route(HttpRequest request) {
        keepAlive(BEAT_MILLIS, IDLE_BEATS, "the client has been silent for a minute", () -> {});
        Target target = Target.of(request);
        boolean isGet = request.method().equals(HttpMethod.GET);
        boolean takesBody = target.path().startsWith(TOPICS) || target.path().equals(Pages.EXPLAIN);
        CompletableFuture<Page> page =
                isGet || request.method().equals(HttpMethod.HEAD) ? Pages.get(target, user(), inspector) : null;
        if (page != null) {
            respondWith(page);
        } else if (takesBody && request.method().equals(HttpMethod.POST)) {
            body = target.path().equals(Pages.EXPLAIN)
                    ? new Body(
                            request,
                            Math.min(limits.maxFrameBytes(), Inspector.MAX_EXPLAINED_BYTES),
                            "an event to explain",
                            explaining(target))
                    : new Body(request, limits.maxFrameBytes(), "max-frame", publishing(request, target));
            if (HttpUtil.is100ContinueExpected(request)) {
                send(new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.CONTINUE));
            }
        } else if (target.path().equals("/subscribe") && isGet) {
            stream = new EventStream(request, target);
            // The stream never ends, so no later request could be answered.
            input.discard();
            takesChunks = !request.protocolVersion().equals(HttpVersion.HTTP_1_0);
            if (stream.dropsOldest) {
                outbox.dropWhenFull(new OverflowPolicy(null));
            }
            subscribe(stream.spec, this::startStream);
        } else {
            boolean exists = takesBody || target.path().matches("/(subscribe|health|metrics|status|subscriptions)?");
            throw new HttpError(
                    exists ? HttpResponseStatus.METHOD_NOT_ALLOWED : HttpResponseStatus.NOT_FOUND,
                    "the routes are POST /topics/TOPIC, GET /subscribe?topic=PATTERN&where=FILTER, and GET /, /health, /metrics, /status and /subscriptions");
        }
    }

    private Consumer<ByteBuf> publishing(HttpRequest request, Target target) {
        target.allowOnly();
        Post post = new Post(request, target.path().substring(TOPICS.length()), limits, session);
        return bytes -> {
            requestBytes += bytes.capacity();
            pause(true);
            publishWhenAdmitted(post, bytes, post.batchBytes(bytes));
        };
    }

    /** A short body of many lines can make a large batch, which must wait for room as a large frame does. */
    private void publishWhenAdmitted(Post post, ByteBuf bytes, long batchBytes) {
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
        session.publishAtomically(events, refusal -> {
            if (refusal != null) {
                abort(refusal);
            } else {
                respond(responses.page(Page.json("{\"published\":" + count + "}")));
                pause(false);
            }
        });
    }

    private void resumePost() {
        Runnable post = waitingPost;
        waitingPost = null;
        if (post != null) {
            post.run();
        }
    }

    private Consumer<ByteBuf> explaining(Target target) {
        return bytes -> respondWith(inspector
                .explain(target.parameters().getOrDefault("where", ""), ByteBufUtil.getBytes(bytes))
                .thenApply(Page::json));
    }

    private void respondWith(CompletableFuture<Page> page) {
        pause(true);
        CompletableFuture<?> unused = page.whenComplete((ready, failure) -> execute(() -> {
            if (failure != null && Failures.unwrap(failure) instanceof SluiceException refusal) {
                throw HttpError.of(refusal);
            }
            if (page.join().bytes().length > SHORT_PAGE_BYTES && outbox.isMemoryShort()) {
                throw HttpError.of(new SluiceException(
                        Code.LIMIT_REACHED, true, "the broker has no memory for so long an answer now (total-buffer)"));
            }
            if (!session.isClosed()) {
                respondAndWait(responses.page(page.join()));
            }
        }));
    }

    /** The next request waits until this answer has gone to the socket, so that answers cannot pile up unread. */
    private void respondAndWait(FullHttpResponse response) {
        pause(true);
        respond(response);
        // A closed socket takes no answer, so the requests behind it would wait for ever.
        ChannelFutureListener giveUp = closed -> abort(null);
        reserve().set((Runnable) () -> {
            channel.closeFuture().removeListener(giveUp);
            pause(false);
        });
        channel.closeFuture().addListener(giveUp);
    }

    private void startStream(@Nullable SluiceException rejection) {
        if (rejection != null) {
            fail(HttpError.of(rejection));
            return;
        }
        isStreaming = true;
        requestBytes = 0;
        send(responses.eventStream(takesChunks, epoch));
        send(EventStream.text(": subscribed\n\n"));
        // The comments keep proxies from closing the stream, and show when the client has gone.
        keepAlive(BEAT_MILLIS, Long.MAX_VALUE, "", () -> {
            if (channel.isWritable()) {
                send(EventStream.text(":\n\n"));
            }
        });
    }

    private void respond(FullHttpResponse response) {
        isInRequest = false;
        requestBytes = 0;
        send(response);
        if (!responses.staysOpen()) {
            stopReading();
            reserve().set(ending(null));
        }
    }
}
