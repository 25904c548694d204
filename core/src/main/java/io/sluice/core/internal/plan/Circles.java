package io.sluice.core.internal.plan;

import io.sluice.core.internal.plan.Dimension.View;
import io.sluice.core.internal.plan.Plan.Conjunction;
import io.sluice.core.internal.plan.Predicate.Bound;
import io.sluice.core.internal.syntax.Builtin;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.value.Earth;
import io.sluice.core.internal.value.Value.Num;
import java.util.ArrayList;
import java.util.List;

/** Puts a box of latitudes and longitudes around a bound on DISTANCE_KM, so that a circle is indexed as two ranges. */
final class Circles {
    /** About a metre: far more than rounding can move a distance. */
    private static final double SLACK_DEGREES = 1e-5;

    /** A circle that reaches further towards a pole spans too many meridians for a bound on them to be worth its rounding. */
    private static final double POLAR_LATITUDE = 89;

    private Circles() {}

    /** A plan implied by {@code distance <= radius}. */
    static Plan around(Expr distance, Expr radius) {
        if (distance instanceof Expr.Call call
                && call.function() == Builtin.DISTANCE_KM
                && Atoms.constant(radius) instanceof Num km
                && km.nearest() >= 0) {
            List<Expr> arguments = call.children();
            int place = arguments.get(0) instanceof FieldPath ? 0 : 2;
            if (arguments.get(place) instanceof FieldPath latitude
                    && arguments.get(place + 1) instanceof FieldPath longitude
                    && Atoms.constant(arguments.get(2 - place)) instanceof Num north
                    && Atoms.constant(arguments.get(3 - place)) instanceof Num east) {
                return box(latitude, longitude, north.nearest(), Earth.normalLongitude(east.nearest()), km.nearest());
            }
        }
        return Plan.ALWAYS;
    }

    private static Plan box(FieldPath latitude, FieldPath longitude, double north, double east, double km) {
        double angle = Math.min(180, Math.toDegrees(km / Earth.RADIUS_KM)) + SLACK_DEGREES;
        Predicate band = range(new Dimension(latitude, View.NUMBER), north - angle, north + angle);
        if (Math.abs(north) + angle > POLAR_LATITUDE) {
            return Plan.of(band);
        }
        double reach = Math.toDegrees(Math.asin(Math.sin(Math.toRadians(angle)) / Math.cos(Math.toRadians(north))))
                + SLACK_DEGREES;
        List<Conjunction> boxes = new ArrayList<>();
        // A circle across the date line also shows on the other side.
        for (double centre : new double[] {east - 360, east, east + 360}) {
            if (Math.abs(centre) - reach <= 180) {
                boxes.add(new Conjunction(
                        List.of(band, range(new Dimension(longitude, View.LONGITUDE), centre - reach, centre + reach)),
                        List.of()));
            }
        }
        return new Plan(boxes);
    }

    private static Predicate range(Dimension dimension, double low, double high) {
        return new Predicate.Range(
                dimension, Predicate.Sense.SOME, new Bound(Num.of(low), true), new Bound(Num.of(high), true));
    }
}
