package io.sluice.mpi.internal.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.read.Field;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.syntax.FieldPath;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Writes changes to the filters as requests, and reads them back. A request names the slot of every field that its
 * additions use, so that ranks can match the root's columns as they come.
 */
final class ChangeLog {
    /** In place of a rank. */
    static final int EVERY_RANK = -1;

    /** A request ends soon after it has this size. */
    private static final int REQUEST_BYTES = 1 << 20;

    private static final byte FIELD = 0;
    private static final byte ADD = 1;
    private static final byte REMOVE = 2;
    private static final byte COMMIT = 3;

    private static final List<FieldPath.Root> ROOTS = List.of(FieldPath.Root.values());
    private static final int NAME = -1;
    private static final int EACH = -2;

    /** Takes one rank's changes. */
    interface Reader {
        void field(FieldPath path, int slot);

        void add(int id, byte[] storedFilter);

        void remove(int id);

        void commit();
    }

    private final Consumer<byte[]> requests;
    private final Set<Field> named = new HashSet<>();
    private ByteBuffer out = ByteBuffer.allocate(0);

    ChangeLog(Consumer<byte[]> requests) {
        this.requests = requests;
    }

    void add(int rank, int id, byte[] storedFilter, Schema schema) {
        for (int slot : StoredFilter.slots(storedFilter)) {
            Field field = schema.at(slot);
            while (field != null && named.add(field)) {
                write(field);
                field = field.parent();
            }
        }
        begin(ADD, rank, 2 * Integer.BYTES + storedFilter.length)
                .putInt(id)
                .putInt(storedFilter.length)
                .put(storedFilter);
        flushIfFull();
    }

    void remove(int rank, int id) {
        begin(REMOVE, rank, Integer.BYTES).putInt(id);
        flushIfFull();
    }

    void commit() {
        begin(COMMIT, EVERY_RANK, 0);
    }

    void flush() {
        if (out.position() > 0) {
            byte[] request = Arrays.copyOf(out.array(), out.position());
            out = ByteBuffer.allocate(0);
            named.clear();
            requests.accept(request);
        }
    }

    static void read(byte[] request, int rank, Reader reader) {
        for (ByteBuffer in = ByteBuffer.wrap(request).position(1); in.hasRemaining(); ) {
            byte kind = in.get();
            int target = in.getInt();
            int length = in.getInt();
            if (target != rank && target != EVERY_RANK) {
                in.position(in.position() + length);
                continue;
            }
            switch (kind) {
                case FIELD -> reader.field(readPath(in), in.getInt());
                case ADD -> reader.add(in.getInt(), readBytes(in));
                case REMOVE -> reader.remove(in.getInt());
                default -> reader.commit();
            }
        }
    }

    /** A step is an index, or {@link #EACH}, or {@link #NAME} and that name. */
    private void write(Field field) {
        List<FieldPath.Step> steps = field.path().steps();
        int most = 3 * Integer.BYTES
                + steps.stream()
                        .mapToInt(step -> 2 * Integer.BYTES
                                + (step instanceof FieldPath.Name name
                                        ? 3 * name.name().length()
                                        : 0))
                        .sum();
        ByteBuffer path = ByteBuffer.allocate(most)
                .putInt(ROOTS.indexOf(field.path().root()))
                .putInt(steps.size());
        for (FieldPath.Step step : steps) {
            if (step instanceof FieldPath.Name name) {
                byte[] text = name.name().getBytes(UTF_8);
                path.putInt(NAME).putInt(text.length).put(text);
            } else {
                path.putInt(step instanceof FieldPath.Index index ? index.index() : EACH);
            }
        }
        path.putInt(field.slot()).flip();
        begin(FIELD, EVERY_RANK, path.limit()).put(path);
    }

    private static FieldPath readPath(ByteBuffer in) {
        FieldPath.Root root = ROOTS.get(in.getInt());
        List<FieldPath.Step> steps = new ArrayList<>();
        for (int left = in.getInt(); left > 0; left--) {
            int step = in.getInt();
            steps.add(
                    switch (step) {
                        case NAME -> new FieldPath.Name(new String(readBytes(in), UTF_8));
                        case EACH -> new FieldPath.Each();
                        default -> new FieldPath.Index(step);
                    });
        }
        return new FieldPath(root, List.copyOf(steps));
    }

    private static byte[] readBytes(ByteBuffer in) {
        byte[] bytes = new byte[in.getInt()];
        in.get(bytes);
        return bytes;
    }

    /** Starts a change that has {@code length} more bytes. */
    private ByteBuffer begin(byte kind, int rank, int length) {
        int needed = 2 + 2 * Integer.BYTES + length;
        if (out.remaining() < needed) {
            out = ByteBuffer.allocate(2 * out.capacity() + needed).put(out.flip());
        }
        if (out.position() == 0) {
            out.put(Request.CHANGE);
        }
        return out.put(kind).putInt(rank).putInt(length);
    }

    private void flushIfFull() {
        if (out.position() >= REQUEST_BYTES) {
            flush();
        }
    }
}
