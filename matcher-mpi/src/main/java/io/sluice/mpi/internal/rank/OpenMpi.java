package io.sluice.mpi.internal.rank;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import mpi.Comm;
import mpi.Intercomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Request;
import mpi.Status;
import org.jspecify.annotations.Nullable;

/** All the code that touches Open MPI's Java bindings. */
final class OpenMpi implements Mpi {
    private static final int TAG = 0;

    private final int rank;
    private final int size;
    private final @Nullable Group parent;

    OpenMpi() throws MPIException {
        MPI.InitThread(new String[0], MPI.THREAD_MULTIPLE);
        rank = MPI.COMM_WORLD.getRank();
        size = MPI.COMM_WORLD.getSize();
        Intercomm spawner = Intercomm.getParent();
        parent = spawner.isNull() ? null : new Communicator(spawner);
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public Group world() {
        return new Communicator(MPI.COMM_WORLD);
    }

    @Override
    public @Nullable Group parent() {
        return parent;
    }

    @Override
    public Group spawn(List<String> command) throws IOException {
        String[] arguments = command.subList(1, command.size()).toArray(String[]::new);
        return new Communicator(
                call(() -> MPI.COMM_SELF.spawn(command.get(0), arguments, 1, MPI.INFO_NULL, 0, new int[1])));
    }

    @Override
    public void finish() throws IOException {
        call(() -> {
            MPI.Finalize();
            return true;
        });
    }

    private record Communicator(Comm comm) implements Group {
        @Override
        public Sending send(ByteBuffer bytes, int length, int toRank) throws IOException {
            Request request = call(() -> comm.iSend(bytes, length, MPI.BYTE, toRank, TAG));
            return () -> call(request::test);
        }

        @Override
        public Receiving receive(ByteBuffer bytes) throws IOException {
            return new Receipt(call(() -> comm.iRecv(bytes, bytes.capacity(), MPI.BYTE, MPI.ANY_SOURCE, TAG)));
        }
    }

    private record Receipt(Request request) implements Receiving {
        @Override
        public @Nullable Arrival poll() throws IOException {
            try {
                Status status = request.testStatus();
                return status == null ? null : new Arrival(status.getSource(), status.getCount(MPI.BYTE));
            } catch (MPIException e) {
                throw new IOException(e);
            }
        }

        @Override
        public void cancel() throws IOException {
            call(() -> {
                request.cancel();
                return request.test();
            });
        }
    }

    private interface Call<T> {
        T run() throws MPIException;
    }

    private static <T> T call(Call<T> call) throws IOException {
        try {
            return call.run();
        } catch (MPIException e) {
            throw new IOException(e);
        }
    }
}
