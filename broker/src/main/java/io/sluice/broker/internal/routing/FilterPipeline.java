package io.sluice.broker.internal.routing;

import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.MatchPipeline;

/** What the router needs of the matching pipeline, whose results come back in the order of its jobs. */
public interface FilterPipeline {
    /** As {@link MatchPipeline#offer}. The job's callback must not run inside this call. */
    boolean offer(Job job, Runnable whenRoom);

    /** The binding behind a matched id. Only for a job's callback. */
    Binding binding(int id);
}
