package io.sluice.bench.internal;

import io.sluice.client.ConnectionListener;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Connections to one broker, which any thread may open, and which are closed together. They do not reconnect. */
final class ClientGroup implements AutoCloseable {
    /** A lost connection shows in the requests that fail, and is expected when the broker is killed. */
    private static final ConnectionListener SILENT = new ConnectionListener() {
        @Override
        public void onDisconnected(SluiceException cause) {}
    };

    private final String address;
    private final List<SluiceClient> clients = new CopyOnWriteArrayList<>();
    private final PlainMqtt mqtt;

    ClientGroup(String address) {
        this.address = address;
        this.mqtt = new PlainMqtt(address);
    }

    SluiceClient connect() {
        SluiceClient client =
                SluiceClient.builder(address).reconnect(false).listener(SILENT).connect();
        clients.add(client);
        return client;
    }

    PlainMqtt mqtt() {
        return mqtt;
    }

    /** The caller closes it. */
    Socket socket() throws IOException {
        URI server = URI.create("tcp://" + address);
        return new Socket(server.getHost(), server.getPort());
    }

    @Override
    public void close() throws IOException {
        clients.forEach(SluiceClient::close);
        mqtt.close();
    }
}
