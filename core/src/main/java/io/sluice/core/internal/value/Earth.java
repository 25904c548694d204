package io.sluice.core.internal.value;

/** Geometry on the mean sphere. */
public final class Earth {
    public static final double RADIUS_KM = 6371.0088;

    private Earth() {}

    public static boolean isPlace(double latitude, double longitude) {
        return Math.abs(latitude) <= 90 && Double.isFinite(longitude);
    }

    /** The same meridian, from -180 to 180 degrees. */
    public static double normalLongitude(double longitude) {
        return Math.abs(longitude) <= 180 ? longitude : Math.IEEEremainder(longitude, 360);
    }

    /** The great-circle distance, by the haversine formula. */
    public static double distanceKm(double lat1, double lon1, double lat2, double lon2) {
        double northward = Math.sin(Math.toRadians(lat2 - lat1) / 2);
        double eastward = Math.sin(Math.toRadians(normalLongitude(lon2) - normalLongitude(lon1)) / 2);
        double haversine = northward * northward
                + Math.cos(Math.toRadians(lat1)) * Math.cos(Math.toRadians(lat2)) * eastward * eastward;
        return 2 * RADIUS_KM * Math.asin(Math.min(1, Math.sqrt(haversine)));
    }
}
