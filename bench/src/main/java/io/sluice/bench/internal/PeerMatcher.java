package io.sluice.bench.internal;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Another project's matcher, found through {@link java.util.ServiceLoader}. */
public interface PeerMatcher {
    /** Holds filters. */
    interface Index extends AutoCloseable {
        /** Loads some more filters, whose ids count on from those before. They are given in the peer's own form. */
        void add(List<Object> filters) throws Exception;

        int countMatches(String json) throws Exception;

        @Override
        default void close() throws IOException {}
    }

    String name();

    /** The filter in the peer's own form, or null if it cannot express it. This is not timed. */
    @Nullable
    Object translate(String filter);

    Index newIndex() throws Exception;
}
