package io.sluice.matcher.internal.clustering;

import org.jspecify.annotations.Nullable;

/** An immutable index over some rows. Rows that die stay in it until it is replaced. */
final class Tree {
    final int[] arena;
    final int root;

    /** The rows of the ROWS blocks, block after block. A row with a list can stand in several. */
    final int[][] blockRows;

    /** Each row once. */
    final int[][] members;

    final TextRanks textRanks;
    final @Nullable TermGate gate;

    /** Whether too few events had been seen for the access paths to rest on them. */
    final boolean builtBlind;

    Tree(int[] arena, int root, int[][] blockRows, int[][] members, TextRanks textRanks, boolean builtBlind) {
        this.arena = arena;
        this.root = root;
        this.gate = TermGate.of(arena, root);
        this.blockRows = blockRows;
        this.members = members;
        this.textRanks = textRanks;
        this.builtBlind = builtBlind;
    }
}
