package io.sluice.client.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContext;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.HttpFailover.Probe;
import io.sluice.client.internal.HttpFailover.Repeat;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Base64;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/** Requests to the HTTP routes of a broker or a cluster. A call returns the JSON of a success, or throws {@link SluiceException}. Thread-safe. */
public final class HttpTransport {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

    /** No web page can send a header that starts with Sec-, so the broker does not ask by what name it was called. */
    private static final String CLIENT_HEADER = "Sec-Sluice-Client";

    private static final Set<String> IDEMPOTENT_METHODS = Set.of("GET", "PUT", "PATCH");
    private static final String CLUSTER = "/cluster";

    private final Servers servers;
    private final @Nullable Credentials credentials;
    private final String scheme;
    private final Duration timeout;
    private final HttpClient http;

    /** Null for one server, to which no request is repeated. */
    private final @Nullable HttpFailover failover;

    /** @param tls from {@link Tls#forClient}, or null */
    public HttpTransport(
            Servers servers, @Nullable Credentials credentials, @Nullable SslContext tls, Duration timeout) {
        this.servers = servers;
        this.credentials = credentials;
        this.scheme = tls == null ? "http" : "https";
        this.timeout = timeout;
        this.http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .connectTimeout(CONNECT_TIMEOUT)
                .sslContext(contextOf(tls))
                .build();
        this.failover = servers.isList() ? new HttpFailover(servers, timeout, this::probe) : null;
    }

    /** For one segment of a path, or a parameter's value. */
    public static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    public byte[] get(String target) {
        return call("GET", target, null);
    }

    /** The objects under that key, of all the pages of a listing. A page is fetched when it is needed. */
    public Stream<JsonObject> list(String path, String key) {
        return paged(path, key, (page, items) -> {
            String next = page.string("next");
            return next == null ? null : path + (path.contains("?") ? "&" : "?") + "after=" + encode(next);
        });
    }

    /** {@code nextTarget} is given a page and its items, and returns null after the last page. */
    public Stream<JsonObject> paged(
            String firstTarget, String key, BiFunction<JsonObject, List<JsonText>, @Nullable String> nextTarget) {
        Spliterator<JsonObject> pages = new Spliterators.AbstractSpliterator<>(Long.MAX_VALUE, Spliterator.ORDERED) {
            private @Nullable String target = firstTarget;
            private Iterator<JsonText> items = Collections.emptyIterator();

            @Override
            public boolean tryAdvance(Consumer<? super JsonObject> action) {
                while (!items.hasNext()) {
                    if (target == null) {
                        return false;
                    }
                    JsonObject page = objectOf(get(target));
                    List<JsonText> listed = page.get(key).array();
                    items = listed.iterator();
                    target = nextTarget.apply(page, listed);
                }
                action.accept(items.next().object());
                return true;
            }
        };
        return StreamSupport.stream(pages, false);
    }

    /** A DELETE is not repeated: the second would report that nothing is there, or close another connection with that id. */
    public byte[] call(String method, String target, @Nullable String json) {
        return call(IDEMPOTENT_METHODS.contains(method) ? Repeat.ALWAYS : Repeat.IF_NOT_ACTED_ON, method, target, json);
    }

    /** Posts bytes that are not JSON. */
    public byte[] post(String target, byte[] body) {
        return onAnyServer(
                Repeat.IF_NOT_ACTED_ON,
                server -> await(
                        server,
                        send(server, "POST", target, "application/octet-stream", BodyPublishers.ofByteArray(body))));
    }

    /** A POST that changes nothing. */
    public byte[] query(String target, String json) {
        return call(Repeat.ALWAYS, "POST", target, json);
    }

    /** As a GET of {@code /cluster}, but it does not wait for a leader. Of a list, a node that has one is preferred. */
    public byte[] cluster() {
        byte[] answer = failover == null ? null : failover.cluster();
        return answer != null ? answer : get(CLUSTER);
    }

    /**
     * Posts JSON Lines as they are made, on the caller's thread. The timeout is for each chunk, and then for the answer. If
     * the iterator throws, the body is cut off without its end, so that the broker takes none of it.
     *
     * <p>Java's client reads the answer only after the body, so even an early refusal shows once all has been sent.
     */
    public byte[] upload(String target, Iterator<byte[]> chunks) {
        return onAnyServer(Repeat.NEVER, server -> upload(server, target, chunks));
    }

    private byte[] call(Repeat repeat, String method, String target, @Nullable String json) {
        BodyPublisher body = json == null ? BodyPublishers.noBody() : BodyPublishers.ofString(json, UTF_8);
        return onAnyServer(repeat, server -> await(server, send(server, method, target, "application/json", body)));
    }

    private byte[] onAnyServer(Repeat repeat, Function<Address, byte[]> request) {
        return failover == null ? request.apply(servers.first()) : failover.run(repeat, request);
    }

    private byte[] upload(Address server, String target, Iterator<byte[]> chunks) {
        StreamedBody body = new StreamedBody();
        CompletableFuture<HttpResponse<byte[]>> response =
                send(server, "POST", target, "application/x-ndjson", BodyPublishers.fromPublisher(body));
        CompletableFuture<?> unused = response.whenComplete((answer, failure) -> body.cancel());
        boolean isWritten = false;
        try {
            body.writeAll(chunks, timeout);
            isWritten = true;
        } catch (TimeoutException e) {
            throw timedOut(timeout);
        } catch (InterruptedException e) {
            throw interrupted();
        } finally {
            if (!isWritten) {
                body.abort();
                response.cancel(true);
            }
        }
        return await(server, response);
    }

    /** Plain HTTP needs no trust store, which the default context would load. */
    private static SSLContext contextOf(@Nullable SslContext tls) {
        if (tls != null) {
            return ((JdkSslContext) tls).context();
        }
        try {
            SSLContext trustsNobody = SSLContext.getInstance("TLS");
            trustsNobody.init(new KeyManager[0], new TrustManager[0], null);
            return trustsNobody;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this Java has no TLS", e);
        }
    }

    /** A URI cannot have some host names, such as a container's with an underscore. Without TLS, its address will do. */
    private URI uriOf(Address address, String target) {
        try {
            return new URI(scheme + "://" + address + target).parseServerAuthority();
        } catch (URISyntaxException e) {
            if (scheme.equals("https")) {
                throw new SluiceException(
                        Code.BAD_REQUEST, false, address.host() + " is not a host name that TLS can verify");
            }
        }
        try {
            String host = InetAddress.getAllByName(address.host())[0].getHostAddress();
            return URI.create(scheme + "://" + Transport.format(host, address.port()) + target);
        } catch (UnknownHostException e) {
            throw new SluiceException(Code.DISCONNECTED, true, "cannot connect to " + address + ": unknown host");
        }
    }

    private HttpRequest.Builder request(Address server, String method, String target, BodyPublisher body) {
        HttpRequest.Builder request = HttpRequest.newBuilder(uriOf(server, target));
        request.method(method, body).header(CLIENT_HEADER, "java");
        if (credentials != null) {
            byte[] pair = (credentials.user() + ":" + credentials.secret()).getBytes(UTF_8);
            request.header("Authorization", "Basic " + Base64.getEncoder().encodeToString(pair));
        }
        return request;
    }

    /** Ending the answer in any way ends the exchange. */
    private CompletableFuture<HttpResponse<byte[]>> send(
            Address server, String method, String target, String type, BodyPublisher body) {
        HttpRequest.Builder request = request(server, method, target, body);
        if (body.contentLength() != 0) {
            request.header("Content-Type", type);
        }
        CompletableFuture<HttpResponse<byte[]>> exchange = http.sendAsync(request.build(), BodyHandlers.ofByteArray());
        if (failover == null) {
            return exchange;
        }
        CompletableFuture<HttpResponse<byte[]>> answer = exchange.copy();
        CompletableFuture<?> unused = answer.whenComplete((response, failure) -> exchange.cancel(true));
        failover.watch(server, answer);
        return answer;
    }

    private CompletableFuture<Probe> probe(Address server, Duration limit) {
        HttpRequest request;
        try {
            request = request(server, "GET", CLUSTER, BodyPublishers.noBody())
                    .timeout(limit)
                    .build();
        } catch (SluiceException badHost) {
            return CompletableFuture.completedFuture(new Probe(server, null, badHost));
        }
        // The request's own timeout frees the connection, but does not cover a body that stalls.
        return http.sendAsync(request, BodyHandlers.ofByteArray())
                .orTimeout(limit.multipliedBy(2).toNanos(), TimeUnit.NANOSECONDS)
                .thenApply(response -> probeOf(server, response))
                .exceptionally(error -> new Probe(server, null, probeFailure(error, limit)));
    }

    /** A single broker answers 404, and can take a request as well as a node that has a leader. */
    private static Probe probeOf(Address server, HttpResponse<byte[]> response) {
        if (isFromBroker(response) && response.statusCode() == 404) {
            return new Probe(server, null, null);
        }
        byte[] cluster = bodyOf(server, response);
        boolean hasLeader = !objectOf(cluster).get("leader").isNull();
        return new Probe(
                server, cluster, hasLeader ? null : new SluiceException(Code.DISCONNECTED, true, "it has no leader"));
    }

    private static SluiceException probeFailure(Throwable error, Duration limit) {
        if (error.getCause() instanceof SluiceException refusal) {
            return refusal;
        }
        return error.getCause() instanceof HttpTimeoutException || error.getCause() instanceof TimeoutException
                ? timedOut(limit)
                : networkFailure(error);
    }

    private byte[] await(Address server, CompletableFuture<HttpResponse<byte[]>> answer) {
        try {
            return bodyOf(server, answer.get(timeout.toNanos(), TimeUnit.NANOSECONDS));
        } catch (ExecutionException e) {
            throw e.getCause() instanceof SluiceException silence ? silence : failure(server, e);
        } catch (TimeoutException e) {
            throw timedOut(timeout);
        } catch (InterruptedException e) {
            throw interrupted();
        } finally {
            answer.cancel(true);
        }
    }

    private static byte[] bodyOf(Address server, HttpResponse<byte[]> response) {
        if (!isFromBroker(response)) {
            throw new SluiceException(
                    Code.PROTOCOL_ERROR, false, "what answers at " + server + " is not a Sluice broker");
        }
        if (response.statusCode() != 200) {
            throw refusal(response.statusCode(), objectOf(response.body()));
        }
        return response.body();
    }

    /** A backup's files and a bridge's batches are the only answers that are not JSON. */
    private static boolean isFromBroker(HttpResponse<byte[]> response) {
        return response.headers().firstValue("Content-Type").orElse("").matches("application/(json|octet-stream)");
    }

    private static JsonObject objectOf(byte[] json) {
        return new JsonText(new String(json, UTF_8)).object();
    }

    /** Its cause is a {@link ConnectException} if the request was never sent. */
    private static SluiceException failure(Address server, Throwable error) {
        boolean isConnecting = false;
        for (Throwable each = error.getCause(); each != null; each = each.getCause()) {
            isConnecting |= each instanceof ConnectException || each instanceof HttpConnectTimeoutException;
        }
        SluiceException cause = networkFailure(error);
        SluiceException failure = new SluiceException(
                Code.DISCONNECTED,
                cause.isRetryable(),
                (isConnecting || !cause.isRetryable() ? "cannot connect to " : "lost the connection to ") + server
                        + ": " + cause.getMessage());
        if (isConnecting) {
            failure.initCause(new ConnectException(cause.getMessage()));
        }
        return failure;
    }

    /** Only a failure of TLS is not retryable. */
    private static SluiceException networkFailure(Throwable error) {
        boolean isTls = false;
        String cause = "Connection refused";
        for (Throwable each = error.getCause(); each != null; each = each.getCause()) {
            if (each instanceof UnresolvedAddressException) {
                cause = "unknown host";
            } else if (!isTls && each.getMessage() != null) {
                isTls = each instanceof SSLException;
                cause = (isTls ? "TLS failed: " : "") + each.getMessage();
            }
        }
        return new SluiceException(Code.DISCONNECTED, !isTls, cause);
    }

    private static SluiceException refusal(int status, JsonObject body) {
        String reason = body.string("error", "the broker answered with the status " + status);
        int column = (int) body.number("column");
        Code code = switch (status) {
            case 400 -> column > 0 ? Code.BAD_FILTER : Code.BAD_REQUEST;
            case 401 -> Code.UNAUTHENTICATED;
            case 403 -> Code.FORBIDDEN;
            case 404 -> Code.NOT_FOUND;
            case 408 -> Code.TIMEOUT;
            case 409 -> Code.CONFLICT;
            case 413 -> Code.TOO_LARGE;
            case 503 -> Code.LIMIT_REACHED;
            // A full queue and a full disk share a status. The first names its limit.
            case 507 -> reason.contains("max-backlog") ? Code.BACKLOG_FULL : Code.STORAGE;
            default -> status < 500 ? Code.BAD_REQUEST : Code.OTHER;
        };
        return new SluiceException(code, status >= 500 || status == 408, reason, column, body.number("line"));
    }

    private static SluiceException timedOut(Duration timeout) {
        return new SluiceException(
                Code.TIMEOUT, true, "no answer from the broker within " + timeout.toMillis() + " ms");
    }

    static SluiceException interrupted() {
        Thread.currentThread().interrupt();
        return new SluiceException(Code.CLOSED, true, "interrupted while waiting for the broker");
    }
}
