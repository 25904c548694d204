package io.sluice.peers;

import io.sluice.bench.internal.PeerMatcher;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.selector.filter.BooleanExpression;
import org.apache.activemq.artemis.selector.filter.FilterException;
import org.apache.activemq.artemis.selector.filter.Filterable;
import org.apache.activemq.artemis.selector.impl.SelectorParser;
import org.jspecify.annotations.Nullable;

/** Artemis's selectors, tried one by one as its broker does, with the event's fields as the message's properties. */
public final class ArtemisSelectors implements PeerMatcher {
    private record Properties(Map<SimpleString, Object> values) implements Filterable {
        @Override
        public <T> @Nullable T getBodyAs(Class<T> type) {
            return null;
        }

        @Override
        public @Nullable Object getProperty(SimpleString name) {
            return values.get(name);
        }

        @Override
        public @Nullable Object getLocalConnectionId() {
            return null;
        }
    }

    @Override
    public String name() {
        return "Artemis selectors";
    }

    /** Properties are flat. */
    @Override
    public @Nullable Object translate(String filter) {
        List<FieldTest> tests = FieldTest.of(filter);
        return tests != null && tests.stream().allMatch(test -> test.path().size() == 1) ? filter : null;
    }

    @Override
    public Index newIndex() {
        List<BooleanExpression> selectors = new ArrayList<>();
        return new Index() {
            @Override
            public void add(List<Object> filters) throws FilterException {
                for (Object filter : filters) {
                    selectors.add(SelectorParser.parse((String) filter));
                }
            }

            @Override
            public int countMatches(String json) throws IOException, FilterException {
                Properties message = new Properties(new HashMap<>());
                FlatFields.read(json, (name, value) -> message.values().put(SimpleString.of(name), value));
                int matches = 0;
                for (BooleanExpression selector : selectors) {
                    matches += selector.matches(message) ? 1 : 0;
                }
                return matches;
            }
        };
    }
}
