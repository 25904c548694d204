package io.sluice.mpi.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.syntax.FieldPath;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlacementTest {
    private static final int RANKS = 4;

    private final Schema schema = new Schema();
    private final Placement placement = new Placement(RANKS, Settings.Layout.DIVIDED, schema);

    /** The ids that a rank is told to hold. */
    private static final class Holder implements ChangeLog.Reader {
        final Set<Integer> ids = new HashSet<>();

        @Override
        public void field(FieldPath path, int slot) {}

        @Override
        public void add(int id, byte[] storedFilter) {
            assertThat(StoredFilter.compile(storedFilter).source().filter()).isEqualTo(filter(id));
            assertThat(ids.add(id)).isTrue();
        }

        @Override
        public void remove(int id) {
            assertThat(ids.remove(id)).isTrue();
        }

        @Override
        public void commit() {}
    }

    private static String filter(int id) {
        return "a.\"é" + id + "\"[*][0] = 1";
    }

    private static List<Set<Integer>> shares(List<byte[]> requests) {
        return IntStream.range(0, RANKS)
                .mapToObj(rank -> {
                    Holder holder = new Holder();
                    requests.forEach(request -> ChangeLog.read(request, rank, holder));
                    return holder.ids;
                })
                .toList();
    }

    @Test
    void sharesStayEvenWhenAllOfOneRanksFiltersGoAndARestoreGivesTheSameShares() {
        IntStream.range(0, 200).forEach(id -> placement.add(id, Plan.compile("#", filter(id))));
        placement.commit();
        List<byte[]> sent = new ArrayList<>(placement.takeUnsent());
        assertThat(shares(sent)).allMatch(share -> share.size() == 50);

        shares(sent).get(1).forEach(placement::remove);
        placement.commit();
        sent.addAll(placement.takeUnsent());
        List<byte[]> restoring = new ArrayList<>();
        placement.restore(restoring::add);

        assertThat(shares(sent).stream().map(Set::size)).containsExactlyInAnyOrder(37, 37, 38, 38);
        assertThat(shares(restoring)).isEqualTo(shares(sent));
    }

    @Test
    void fieldsAreForgottenWithTheirLastFilter() {
        int emptyLimit = schema.slotLimit();
        IntStream.range(0, 20).forEach(id -> placement.add(id, Plan.compile("a/+", filter(id) + " AND $body.b > c")));
        IntStream.range(0, 20).forEach(placement::remove);

        assertThat(schema.slotLimit()).isEqualTo(emptyLimit);
    }
}
