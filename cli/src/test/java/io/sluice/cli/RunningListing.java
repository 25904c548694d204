package io.sluice.cli;

import static io.sluice.client.SubscribeOptions.durable;
import static io.sluice.client.SubscribeOptions.group;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.SortedSet;
import java.util.TreeSet;

/** Puts a real broker into a known state, and lists what its routes, its JSON and its metrics then show. */
final class RunningListing {
    /** Every form of value that a setting takes, so a broker that starts with these still reads them. */
    private static final String SETTINGS = """
            bind = 127.0.0.1
            port = 0
            users = users.txt
            insecure = false
            allow-host = broker.example
            allow-origin = "https://app.example"
            engine = clustering
            threads = 2
            drain-timeout = 2
            max-hold = 20s
            ack-timeout = 5min
            repeat-window = 24h
            max-frame = 512k
            total-buffer = 64m
            max-backlog = 4g
            max-data = 1t  # A comment.
            retain = orders/#=7d,10g
            retain = logs/#=500mb
            keep-last = orders/#=$topic
            """;

    private static final String LOGIN = "root:pw";

    final SortedSet<String> routes = new TreeSet<>();
    final SortedSet<String> json = new TreeSet<>();
    final SortedSet<String> metrics = new TreeSet<>();

    private final Path folder;
    private int port;

    RunningListing(Path folder) throws Exception {
        this.folder = folder;
        Files.writeString(folder.resolve("sluice.conf"), SETTINGS);
        run("echo pw | sluice passwd users.txt root --admin");
        try (Sluice serve = Sluice.start(folder, "sluice serve --config sluice.conf");
                SluiceClient client = SluiceClient.builder(serve.address())
                        .login("root", "pw")
                        .connect()) {
            port = serve.port();
            fill(client);
            addMonitoring(serve.server());
            addPublishingAndSubscribing();
            addErrors();
            addMetrics();
            addManagement();
            client.close();
            serve.terminate();
        }
        try (Sluice full = Sluice.start(folder, "sluice serve --config sluice.conf --min-free 1000000t")) {
            port = full.port();
            ask("on a full disk, ", "POST /topics/orders/eu", "", "{}", LOGIN);
            ask("on a full disk, ", "GET /health", "", "", LOGIN);
        }
        addMatch();
    }

    /** Makes a subscription of each kind, and one with each problem. */
    private static void fill(SluiceClient client) {
        client.subscribe("#", "total <> 0", message -> {});
        client.subscribe("orders/#", "total > 1", durable("billing"), message -> {})
                .unsubscribe();
        client.subscribe("orders/#", "", group("packers"), message -> {}).unsubscribe();
        client.subscribe("order", "", durable("no-events"), message -> {});
        client.subscribe("orders/#", "Total > 1", durable("missing"), message -> {});
        client.subscribe("orders/#", "code > 100", durable("other-kind"), message -> {});
        client.subscribe("orders/#", "size > 100", durable("sometimes-other-kind"), message -> {});
        client.subscribe("orders/#", "city = 'oslo'", durable("near-miss"), message -> {});
        client.publish("orders/eu", "{\"total\":1,\"code\":\"7\",\"size\":1,\"city\":\"Oslo\"}");
        client.publish(Message.of("orders/us", "{\"total\":2,\"code\":\"8\",\"size\":\"2\",\"city\":\"Oslo\"}")
                .withHeader("desk", "equities"));
        client.publish(Message.of("logs/rows", "{\"n\":\"1\"}").asRow());
    }

    private void addMonitoring(String server) throws Exception {
        for (String route : List.of("/", "/health", "/status", "/metrics", "/subscriptions")) {
            get(route);
            ask("", "HEAD " + route, "", "", LOGIN);
            ask("without a login, ", "GET " + route, "", "", "");
        }
        get("/subscriptions?from=0&limit=1&search=total");
        for (String name :
                List.of("billing", "packers", "missing", "$retain:orders/%23", "$keep-last:orders/%23=$topic")) {
            get("/subscriptions/" + name);
        }
        String id = exchange("GET /subscriptions?search=billing", "", "", LOGIN)
                .replaceFirst("(?s).*\"id\":(\\d+).*", "$1");
        addResponse("GET /subscriptions/ID", exchange("GET /subscriptions/" + id, "", "", LOGIN));
        for (String command : List.of("status --json", "subscriptions --json", "subscriptions --json billing")) {
            addJson(
                    "sluice " + command,
                    run("SLUICE_USER=root SLUICE_PASSWORD=pw sluice " + command + server)
                            .out());
        }
    }

    private void addPublishingAndSubscribing() throws IOException {
        ask("", "POST /topics/logs/app", "Sluice-Desk: equities\r\n", "{\"n\":2}\n{\"n\":3}\n", LOGIN);
        ask("", "OPTIONS /topics/t", "Origin: https://app.example\r\nAccess-Control-Request-Method: POST\r\n", "", "");
        addEventStream("topic=logs/%23&from=earliest&envelope=true&drop-oldest=true", "", 3);
        addEventStream("topic=orders/%23&from=1&where=total%3E1", "", 1);
        addEventStream("topic=orders/%23", "Last-Event-ID: 1\r\n", 1);
    }

    private void addEventStream(String query, String headers, int events) throws IOException {
        String subject = ("GET /subscribe?" + query + " " + headers).strip();
        try (Socket socket = send("GET /subscribe?" + query, headers, "", LOGIN)) {
            BufferedReader lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            StringBuilder head = new StringBuilder();
            for (String line = lines.readLine(); !line.isEmpty(); line = lines.readLine()) {
                head.append(line).append("\r\n");
            }
            addResponse(subject, head + "\r\n");
            assertThat(head).as(subject).startsWith("HTTP/1.1 200");
            for (int seen = 0; seen < events; ) {
                String line = lines.readLine();
                if (line.startsWith("data: ")) {
                    addJson(subject + " event " + ++seen, line.substring("data: ".length()));
                } else if (!line.isEmpty()) {
                    routes.add(subject + " sends " + line);
                }
            }
        }
    }

    /** Each also adds its reason to the labels of the metrics. */
    private void addErrors() throws IOException {
        get("/none");
        get("/subscriptions/none");
        get("/subscriptions?limit=1001");
        get("/subscribe?where=n==1");
        get("/subscribe?topic=%23/t");
        get("/subscribe?topic=t&from=earliest");
        get("/subscribe?unknown=1");
        get("/topics/t");
        ask("", "POST /status", "", "", LOGIN);
        ask("", "POST /topics/a+b", "", "{}", LOGIN);
        ask("with a bad body, ", "POST /topics/t", "", "{", LOGIN);
        ask("compressed, ", "POST /topics/t", "Content-Encoding: gzip\r\n", "", LOGIN);
        ask("too large, ", "POST /topics/t", "Content-Length: 99999999\r\n", "", LOGIN);
        ask("from another origin, ", "GET /status", "Origin: https://other.example\r\n", "", LOGIN);
    }

    /** It comes last, since it changes what the other routes show. */
    private void addManagement() throws IOException {
        manage("PUT /sets/people/filters/ann", "{\"where\":\"n > 1\",\"payload\":\"a\"}");
        manage("POST /sets/people/filters", "{\"id\":\"bob\",\"where\":\"n > 2\"}\n");
        manage("POST /sets/people/match?payloads=true", "{\"n\":2}");
        manage("PUT /queues/mail", "{\"set\":\"people\"}");
        manage("PATCH /queues/mail", "{\"max_tries\":3}");
        manage("POST /topics/t", "{\"n\":2}");
        manage("PUT /rules/large", "{\"statement\":\"SELECT n FROM 'numbers' WHERE n > 1\"}");
        for (String request : List.of(
                "GET /sets",
                "GET /sets/people",
                "GET /sets/people/filters",
                "GET /sets/people/filters/ann",
                "GET /queues",
                "GET /queues/mail",
                "GET /queues/mail/events?payloads=true",
                "GET /queues/mail/events?dead=true",
                "GET /rules",
                "GET /rules/large",
                "GET /bridges",
                "GET /connections",
                "GET /sessions",
                "GET /users",
                "POST /backups",
                "POST /queues/mail/redrive",
                "POST /queues/mail/purge",
                "DELETE /rules/large",
                "DELETE /queues/mail",
                "DELETE /sets/people/filters/ann",
                "DELETE /sets/people")) {
            manage(request, "");
        }
    }

    /** These answers are full of times and ids, so only their keys and types are kept. */
    private void manage(String request, String body) throws IOException {
        String response = exchange(request, "", body, LOGIN);
        String status = response.split(" ", 3)[1];
        assertThat(status).as(response).startsWith("2");
        routes.add(request + " answers " + status);
        JsonListing.types(body(response)).forEach(fact -> json.add(request + " " + fact));
    }

    /** Keeps the types, and each sample's name and labels. */
    private void addMetrics() throws IOException {
        body(exchange("GET /metrics", "", "", LOGIN))
                .lines()
                .filter(line -> !line.startsWith("# HELP"))
                .map(line -> line.startsWith("#") ? line : line.substring(0, line.lastIndexOf(' ')))
                .forEach(line -> metrics.add(line.replaceAll("(version|simd)=\"[^\"]*\"", "$1=ANY")));
    }

    private void addMatch() throws Exception {
        Files.writeString(folder.resolve("filters"), "small\tn < 2\n");
        Sluice.Result result = run("echo '{\"n\":1}' | sluice match --filters filters --stats");
        addJson("sluice match", result.out());
        addJson("sluice match --stats", result.err().substring(result.err().indexOf('{')));
    }

    private void get(String target) throws IOException {
        ask("", "GET " + target, "", "", LOGIN);
    }

    private void ask(String condition, String request, String headers, String body, String login) throws IOException {
        addResponse(condition + request, exchange(request, headers, body, login));
    }

    private void addResponse(String subject, String response) throws IOException {
        routes.add(subject + " answers " + response.split(" ", 3)[1]);
        String head = response.substring(0, response.indexOf("\r\n\r\n")).toLowerCase(Locale.ROOT);
        head.lines()
                .filter(line -> line.matches("(content-type|www-authenticate|access-control-allow-origin):.*"))
                .forEach(line -> routes.add(subject + " has " + line));
        if (head.contains("application/json")) {
            addJson(subject, body(response));
        }
    }

    private void addJson(String subject, String text) throws IOException {
        JsonListing.facts(text).forEach(fact -> json.add(subject + " " + fact));
    }

    private String exchange(String request, String headers, String body, String login) throws IOException {
        try (Socket socket = send(request, headers, body, login)) {
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    /** In HTTP/1.0, so that the answer has no chunks and ends with the connection. */
    private Socket send(String request, String headers, String body, String login) throws IOException {
        String authorization = "Authorization: Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
        String text = request + " HTTP/1.0\r\nHost: localhost\r\n" + headers
                + (login.isEmpty() ? "" : authorization + "\r\n")
                + (body.isEmpty() ? "" : "Content-Length: " + body.length() + "\r\n") + "\r\n" + body;
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(30_000);
        socket.getOutputStream().write(text.getBytes(UTF_8));
        return socket;
    }

    private static String body(String response) {
        return response.substring(response.indexOf("\r\n\r\n") + 4);
    }

    private Sluice.Result run(String line) throws Exception {
        Sluice.Result result = Sluice.run(folder, line);
        assertThat(result.status()).as("%s: %s", line, result.err()).isZero();
        return result;
    }
}
