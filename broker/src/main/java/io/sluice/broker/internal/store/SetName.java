package io.sluice.broker.internal.store;

/**
 * Names a filter set. The owner is part of the name, so that a reader of a dropped set gets nothing from another user's
 * later set of that name.
 *
 * @param owner a user's name, or empty
 */
public record SetName(String name, String owner) {}
