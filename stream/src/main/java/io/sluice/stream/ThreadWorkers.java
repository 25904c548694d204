package io.sluice.stream;

/** Workers in this process, each on a thread of its own. */
final class ThreadWorkers<I, O> implements Workers {
    private final Farm<I, O> farm;
    private final RunningFarm<I, O> running;
    private final ThreadScope scope;

    ThreadWorkers(Farm<I, O> farm, RunningFarm<I, O> running, ThreadScope scope) {
        this.farm = farm;
        this.running = running;
        this.scope = scope;
        for (int worker = 0; worker < farm.workers; worker++) {
            add(worker);
        }
    }

    @Override
    public void add(int worker) {
        scope.add(() -> work(worker, farm.newStage(worker)));
    }

    private void work(int worker, Stage<I, O> stage) throws Exception {
        TaskResults<O> out = running.newResults();
        try {
            while (runNext(worker, stage, out)) {}
            out.begin(running.awaitOtherWorkers(worker));
            stage.finish(out);
            out.complete();
        } finally {
            stage.close();
        }
        running.workerFinished();
    }

    /** A method of its own, so that an idle worker does not keep its last item alive. */
    private boolean runNext(int worker, Stage<I, O> stage, TaskResults<O> out) throws Exception {
        Dispatcher.Task<I> task = running.take(worker);
        if (task == null) {
            return false;
        }
        out.begin(task.ticket());
        stage.process(task.item(), out);
        out.complete();
        return true;
    }
}
