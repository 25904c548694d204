package io.sluice.core.internal.util;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SparseListTest {
    @Test
    void freeingAnIdThatIsNotInUseTakesNoRoom() {
        SparseList<String> list = new SparseList<>();
        list.set(3, "three");
        list.set(Integer.MAX_VALUE - 1, null);
        assertThat(list.limit()).isEqualTo(4);
        assertThat(list.get(3)).isEqualTo("three");
    }
}
