package io.sluice.workload.internal;

import java.util.SplittableRandom;

/** Price alerts: a symbol, a threshold 2% to 50% away from its price, and a band of volumes. */
final class Alerts implements Shape {
    private static final int SYMBOLS = 5000;
    private static final int VOLUMES = 10_000;
    private static final int MAX_BAND = 3000;
    private static final double DEVIATION = 0.02;

    private final Zipf popularity;
    private final int[] cents;

    Alerts(GivenValues parameters, SplittableRandom random) {
        popularity = new Zipf(SYMBOLS, parameters.number(Parameter.SKEW, 0.8));
        cents = random.ints(SYMBOLS, 1000, 50_000).toArray();
    }

    @Override
    public Drawn filter(long index, SplittableRandom random) {
        int symbol = popularity.draw(random);
        int direction = random.nextBoolean() ? 1 : -1;
        long threshold = Math.round(cents[symbol] * (1 + direction * random.nextDouble(0.02, 0.5)));
        int band = random.nextInt(MAX_BAND);
        int low = random.nextInt(VOLUMES - band);
        return new Drawn(
                "symbol = 'S" + symbol + "' AND price " + (direction > 0 ? "> " : "< ") + Shape.decimal(threshold, 2)
                        + " AND volume BETWEEN " + low + " AND " + (low + band),
                dice -> trade(symbol, threshold + direction, low + dice.nextInt(band + 1), dice));
    }

    @Override
    public String event(long index, SplittableRandom random) {
        int symbol = popularity.draw(random);
        // By Box and Muller, since the JDK's own normal draws differ between its releases.
        double normal = StrictMath.sqrt(-2 * StrictMath.log(1 - random.nextDouble()))
                * StrictMath.cos(2 * Math.PI * random.nextDouble());
        return trade(symbol, Math.round(cents[symbol] * (1 + DEVIATION * normal)), random.nextInt(VOLUMES), random);
    }

    private static String trade(int symbol, long price, int volume, SplittableRandom random) {
        return "{\"symbol\":\"S" + symbol + "\",\"price\":" + Shape.decimal(price, 2) + ",\"volume\":" + volume
                + ",\"side\":\"" + (random.nextBoolean() ? "buy" : "sell") + "\",\"id\":"
                + random.nextInt(100_000_000, 1_000_000_000) + "}";
    }
}
