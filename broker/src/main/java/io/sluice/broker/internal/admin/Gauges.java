package io.sluice.broker.internal.admin;

/** The store's and the memory's figures at one moment. */
record Gauges(
        long storeBytes,
        boolean isStoreAccepting,
        long epoch,
        long bufferedBytes,
        long bufferLimitBytes,
        long subscriptionBytes,
        long subscriptionLimitBytes) {}
