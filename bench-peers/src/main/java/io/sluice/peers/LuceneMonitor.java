package io.sluice.peers;

import io.sluice.bench.internal.PeerMatcher;
import io.sluice.core.internal.plan.Predicate;
import io.sluice.core.internal.value.Value;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.DoublePoint;
import org.apache.lucene.document.StringField;
import org.apache.lucene.index.Term;
import org.apache.lucene.monitor.Monitor;
import org.apache.lucene.monitor.MonitorQuery;
import org.apache.lucene.monitor.QueryMatch;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.PrefixQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.TermQuery;
import org.jspecify.annotations.Nullable;

/**
 * Lucene Monitor with its default presearcher, which selects queries by their terms. So every equality is given as a
 * term, numbers too, and only ranges as points.
 */
public final class LuceneMonitor implements PeerMatcher {
    private static final String AS_POINT = "#point";

    @Override
    public String name() {
        return "Lucene Monitor";
    }

    @Override
    public @Nullable Object translate(String filter) {
        List<FieldTest> tests = FieldTest.of(filter);
        return tests == null ? null : join(tests.stream().map(LuceneMonitor::query), Occur.MUST);
    }

    @Override
    public Index newIndex() throws IOException {
        Monitor monitor = new Monitor(new StandardAnalyzer());
        AtomicInteger ids = new AtomicInteger();
        return new Index() {
            @Override
            public void add(List<Object> queries) throws IOException {
                monitor.register(queries.stream()
                        .map(query -> new MonitorQuery(String.valueOf(ids.getAndIncrement()), (Query) query))
                        .toList());
            }

            @Override
            public int countMatches(String json) throws IOException {
                Document document = new Document();
                FlatFields.read(json, (name, value) -> {
                    document.add(new StringField(
                            name,
                            value instanceof Number number ? String.valueOf(number.doubleValue()) : value.toString(),
                            org.apache.lucene.document.Field.Store.NO));
                    if (value instanceof Number number) {
                        document.add(new DoublePoint(name + AS_POINT, number.doubleValue()));
                    }
                });
                return monitor.match(document, QueryMatch.SIMPLE_MATCHER).getMatchCount();
            }

            @Override
            public void close() throws IOException {
                monitor.close();
            }
        };
    }

    private static Query query(FieldTest test) {
        String field = String.join(".", test.path());
        if (test.prefix() != null) {
            return new PrefixQuery(new Term(field, test.prefix()));
        }
        if (test.not() != null) {
            return join(
                    Stream.of(
                            range(field, Double.NEGATIVE_INFINITY, Math.nextDown(test.not())),
                            range(field, Math.nextUp(test.not()), Double.POSITIVE_INFINITY)),
                    Occur.SHOULD);
        }
        if (!test.anyOf().isEmpty()) {
            return join(
                    test.anyOf().stream()
                            .map(value -> new TermQuery(new Term(
                                    field,
                                    value instanceof Value.Text text
                                            ? text.value()
                                            : String.valueOf(FieldTest.number(value))))),
                    Occur.SHOULD);
        }
        return range(
                field,
                inclusive(test.low(), Double.NEGATIVE_INFINITY),
                inclusive(test.high(), Double.POSITIVE_INFINITY));
    }

    private static double inclusive(Predicate.@Nullable Bound bound, double outwards) {
        return bound == null
                ? outwards
                : bound.inclusive()
                        ? FieldTest.number(bound.value())
                        : Math.nextAfter(FieldTest.number(bound.value()), -outwards);
    }

    private static Query range(String field, double low, double high) {
        return DoublePoint.newRangeQuery(field + AS_POINT, low, high);
    }

    private static Query join(Stream<Query> parts, Occur occur) {
        List<Query> clauses = parts.toList();
        BooleanQuery.Builder joined = new BooleanQuery.Builder();
        clauses.forEach(clause -> joined.add(clause, occur));
        return clauses.size() == 1 ? clauses.get(0) : joined.build();
    }
}
