package io.sluice.workload.internal;

import java.util.Arrays;
import java.util.SplittableRandom;

/** Draws ranks from 0, where rank r has the weight 1 / (r + 1)^exponent. */
final class Zipf {
    private final double[] cumulative;

    Zipf(int size, double exponent) {
        cumulative = new double[size];
        double sum = 0;
        for (int rank = 0; rank < size; rank++) {
            sum += StrictMath.pow(rank + 1, -exponent);
            cumulative[rank] = sum;
        }
    }

    int draw(SplittableRandom random) {
        int found = Arrays.binarySearch(cumulative, random.nextDouble(cumulative[cumulative.length - 1]));
        return found < 0 ? ~found : found;
    }
}
