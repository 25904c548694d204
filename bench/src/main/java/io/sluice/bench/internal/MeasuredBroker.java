package io.sluice.bench.internal;

import java.io.IOException;

/** A broker and its Java client, as the load generator drives them. Peers are found through {@link java.util.ServiceLoader}. */
public interface MeasuredBroker {
    /** A broker that is ready. Closing it closes its connections, and stops it if it was started for the measurement. */
    interface Running extends AutoCloseable {
        /** Opens a connection that publishes. */
        Publisher publisher() throws Exception;

        /** Opens a connection that takes every event, and returns once the broker has its subscription. */
        void subscribe(Runnable onEvent) throws Exception;

        @Override
        void close() throws IOException;
    }

    interface Publisher {
        /** Does not wait for an acknowledgement. */
        void publish(byte[] body) throws Exception;
    }

    String name();

    Running start() throws Exception;
}
