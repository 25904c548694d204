package io.sluice.mpi.internal.engine;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.match.Engine;
import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.read.PackedColumns;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.util.Heap;
import io.sluice.matcher.internal.CpuEngine;
import io.sluice.stream.Emitter;
import io.sluice.stream.Stage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** A rank's stage: a CPU engine that holds the rank's filters, under the root's ids and the root's field slots. */
final class RankMatcher implements Stage<byte[], Answer>, ChangeLog.Reader {
    private final int rank;
    private final long emptyHeapBytes = Heap.liveBytes();
    private final Map<FieldPath, Integer> slots = new HashMap<>();
    private final Schema schema = new Schema(path -> requireNonNull(slots.get(path), "the root gave a field no slot"));

    /** Only the index's background work needs keeping out: changes and blocks take turns on the stage's thread. */
    private final Lock changing = new ReentrantLock();

    private final FieldColumns columns = new FieldColumns();
    private final CpuEngine engine;
    private final BlockSearch search;

    RankMatcher(int rank, String engineName, int threads) {
        this.rank = rank;
        this.engine = (CpuEngine) EngineProvider.find(engineName).create(new Engine.Context(schema, changing, threads));
        this.search = new BlockSearch(engine, threads);
    }

    @Override
    public void process(byte[] request, Emitter<Answer> out) throws Exception {
        if (request[0] == Request.MATCH) {
            Answer matched = search.match(unpack(request), Request.task(request));
            columns.clear();
            out.emit(matched);
        } else if (request[0] == Request.MEMORY) {
            out.emit(new Answer.State(engine.isVectorized(), List.of(Heap.liveBytes() - emptyHeapBytes)));
        } else {
            change(request);
            out.emit(new Answer.State(engine.isVectorized(), List.of()));
        }
    }

    @Override
    public void field(FieldPath path, int slot) {
        slots.put(path, slot);
    }

    @Override
    public void add(int id, byte[] storedFilter) {
        engine.add(id, StoredFilter.compile(storedFilter));
    }

    @Override
    public void remove(int id) {
        engine.remove(id);
    }

    @Override
    public void commit() {
        engine.commit();
    }

    @Override
    public void close() {
        search.close();
        engine.close();
    }

    private void change(byte[] request) {
        changing.lock();
        try {
            if (request[0] == Request.STUDY) {
                engine.study(unpack(request));
            } else {
                ChangeLog.read(request, rank, this);
                slots.clear();
            }
        } finally {
            changing.unlock();
        }
    }

    private FieldColumns unpack(byte[] request) {
        PackedColumns.unpack(request, Request.COLUMNS_AT, columns);
        return columns;
    }
}
