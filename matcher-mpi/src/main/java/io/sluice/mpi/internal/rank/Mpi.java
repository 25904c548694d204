package io.sluice.mpi.internal.rank;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The little of MPI that a rank uses. {@code OpenMpi} implements it, and is compiled only where there is an {@code mpi.jar}. */
interface Mpi {
    /** A communicator. Buffers are direct, are used from their start whatever their position, and are MPI's until the call has completed. */
    interface Group {
        Sending send(ByteBuffer bytes, int length, int toRank) throws IOException;

        Receiving receive(ByteBuffer bytes) throws IOException;
    }

    interface Sending {
        /** Not to be asked again once it is true. */
        boolean isComplete() throws IOException;
    }

    interface Receiving {
        /** Null while nothing has come. Not to be asked again once something has. */
        @Nullable
        Arrival poll() throws IOException;

        void cancel() throws IOException;
    }

    record Arrival(int fromRank, int length) {}

    int rank();

    int size();

    Group world();

    /** For a spawned process, the group whose rank 0 spawned it. */
    @Nullable
    Group parent();

    /** Starts one process, which is rank 0 of the group returned. It may be called while another thread communicates. */
    Group spawn(List<String> command) throws IOException;

    void finish() throws IOException;

    static Mpi start() throws ReflectiveOperationException {
        return Class.forName(Mpi.class.getPackageName() + ".OpenMpi")
                .asSubclass(Mpi.class)
                .getDeclaredConstructor()
                .newInstance();
    }
}
