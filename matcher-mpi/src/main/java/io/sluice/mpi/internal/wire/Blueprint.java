package io.sluice.mpi.internal.wire;

import io.sluice.mpi.Serializer;
import io.sluice.stream.Farm;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.Base64;
import java.util.function.Supplier;

/**
 * What a rank needs to make its worker. It travels on the command line, so that Java's deserialization never reads
 * from MPI's connections, which anyone on the network can reach.
 */
public record Blueprint<I, O>(Supplier<Farm<I, O>> factory, Serializer<I> items, Serializer<O> results)
        implements Serializable {
    /** Linux allows a word of a command 128 KiB. */
    private static final int MAX_BYTES = 48 << 10;

    public String encode() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(this);
        } catch (IOException e) {
            throw new IllegalArgumentException(
                    "the farm's factory or a serializer holds something that cannot be copied to the ranks: " + e, e);
        }
        if (bytes.size() > MAX_BYTES) {
            throw new IllegalArgumentException("the farm's factory and serializers take " + bytes.size()
                    + " bytes; the limit is " + MAX_BYTES + ", so send large data as items");
        }
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }

    public static Blueprint<?, ?> decode(String encoded) throws IOException, ClassNotFoundException {
        try (ObjectInputStream in = new ObjectInputStream(
                new ByteArrayInputStream(Base64.getDecoder().decode(encoded)))) {
            return (Blueprint<?, ?>) in.readObject();
        }
    }
}
