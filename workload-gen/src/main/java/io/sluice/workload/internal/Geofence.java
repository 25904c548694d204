package io.sluice.workload.internal;

import java.util.SplittableRandom;

/** Boxes of 0.05 to 1 degree within 60 degrees of the equator, with a least magnitude. No filter has an equality. */
final class Geofence implements Shape {
    /** Units in a degree. */
    static final int DEGREE = 10_000;

    static final int PLACES = 4;

    @Override
    public Drawn filter(long index, SplittableRandom random) {
        int height = random.nextInt(DEGREE / 20, DEGREE);
        int width = random.nextInt(DEGREE / 20, DEGREE);
        int south = random.nextInt(-60 * DEGREE, 60 * DEGREE - height);
        int west = random.nextInt(-180 * DEGREE, 180 * DEGREE - width);
        int tenths = random.nextInt(38);
        return new Drawn(
                between("lat", south, height) + " AND " + between("lon", west, width) + " AND mag >= "
                        + Shape.decimal(tenths, 1),
                dice -> quake(south + dice.nextInt(height), west + dice.nextInt(width), tenths * 10, dice));
    }

    @Override
    public String event(long index, SplittableRandom random) {
        return anywhere(random);
    }

    static String anywhere(SplittableRandom random) {
        return quake(
                random.nextInt(-60 * DEGREE, 60 * DEGREE),
                random.nextInt(-180 * DEGREE, 180 * DEGREE),
                random.nextInt(800),
                random);
    }

    static String quake(int lat, int lon, int hundredths, SplittableRandom random) {
        return "{\"id\":" + random.nextInt(1_000_000_000) + ",\"lat\":" + Shape.decimal(lat, PLACES) + ",\"lon\":"
                + Shape.decimal(lon, PLACES) + ",\"mag\":" + Shape.decimal(hundredths, 2) + ",\"depth\":"
                + Shape.decimal(random.nextInt(7000), 1) + "}";
    }

    private static String between(String field, int low, int size) {
        return field + " BETWEEN " + Shape.decimal(low, PLACES) + " AND " + Shape.decimal(low + (long) size, PLACES);
    }
}
