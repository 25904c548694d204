package io.sluice.broker.internal.security;

import java.util.Locale;

/** What can be limited for each user. */
public enum UserLimit {
    CONNECTIONS("connections"),
    SESSIONS("stored MQTT sessions"),
    SUBSCRIPTIONS("subscriptions"),
    FILTERS("filters in sets"),
    RULES("rules"),
    RATE("events a second"),
    STORED("stored bytes");

    /** As listings and metrics name it. */
    public final String label = name().toLowerCase(Locale.ROOT);

    /** As the users file, a JWT and {@code sluice passwd} name it. */
    public final String setting = "max-" + label;

    final String unit;

    UserLimit(String unit) {
        this.unit = unit;
    }
}
