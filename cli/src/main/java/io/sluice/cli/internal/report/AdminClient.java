package io.sluice.cli.internal.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.cli.internal.io.Failure;
import io.sluice.client.internal.Address;
import io.sluice.client.internal.Credentials;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URL;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.util.Base64;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/** GET requests to one broker. */
public final class AdminClient {
    private static final int CONNECT_MILLIS = 10_000;
    private static final int READ_MILLIS = 60_000;

    private final Address address;
    private final @Nullable Credentials credentials;
    private final @Nullable SSLSocketFactory tls;

    public AdminClient(Address address, @Nullable Credentials credentials, @Nullable SSLSocketFactory tls) {
        this.address = address;
        this.credentials = credentials;
        this.tls = tls;
        System.setProperty("sun.net.http.allowRestrictedHeaders", "true");
    }

    public static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    /** Returns the body, which is JSON, or throws {@link Failure} with the broker's reason. */
    public byte[] ask(String target) {
        try {
            HttpURLConnection request = open(target);
            boolean isRefused = request.getResponseCode() != HttpURLConnection.HTTP_OK;
            try (InputStream in = isRefused ? request.getErrorStream() : request.getInputStream()) {
                byte[] body = in == null ? new byte[0] : in.readAllBytes();
                if (!String.valueOf(request.getContentType()).equals("application/json")) {
                    throw new Failure(Failure.FAILED, "what answers at " + address + " is not a Sluice broker");
                } else if (isRefused) {
                    throw new Failure(
                            Failure.FAILED, Answer.parse(body).get("error").text());
                }
                return body;
            }
        } catch (IOException e) {
            throw new Failure(
                    Failure.FAILED,
                    "cannot connect to " + address + ": "
                            + (e instanceof UnknownHostException ? "unknown host" : e.getMessage()));
        }
    }

    private HttpURLConnection open(String target) throws IOException {
        URL url = new URL(tls == null ? "http" : "https", address.host(), address.port(), target);
        HttpURLConnection request = (HttpURLConnection) url.openConnection(Proxy.NO_PROXY);
        if (tls != null) {
            ((HttpsURLConnection) request).setSSLSocketFactory(tls);
        }
        request.setConnectTimeout(CONNECT_MILLIS);
        request.setReadTimeout(READ_MILLIS);
        request.setInstanceFollowRedirects(false);
        // The broker's check of host names is against browsers, and must not keep out a command that pub would get
        // past.
        request.setRequestProperty("Host", "localhost");
        if (credentials != null) {
            byte[] pair = (credentials.user() + ":" + credentials.secret()).getBytes(UTF_8);
            request.setRequestProperty(
                    "Authorization", "Basic " + Base64.getEncoder().encodeToString(pair));
        }
        return request;
    }
}
