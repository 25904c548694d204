package io.sluice.stream;

import java.util.concurrent.CompletionException;

/** Two stages on one thread, with no queue between them. */
record FusedStage<I, M, O>(Stage<I, M> first, Stage<M, O> second) implements Stage<I, O> {
    @Override
    public void process(I item, Emitter<O> out) throws Exception {
        first.process(item, into(out));
    }

    @Override
    public void finish(Emitter<O> out) throws Exception {
        first.finish(into(out));
        second.finish(out);
    }

    @Override
    public void close() {
        try {
            first.close();
        } finally {
            second.close();
        }
    }

    private Emitter<M> into(Emitter<O> out) {
        return item -> {
            try {
                second.process(item, out);
            } catch (RuntimeException e) {
                throw e;
            } catch (Exception e) {
                throw new CompletionException(e);
            }
        };
    }
}
