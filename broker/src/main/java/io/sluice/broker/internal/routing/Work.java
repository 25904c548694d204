package io.sluice.broker.internal.routing;

/** One item of a {@link PublishQueue}. */
sealed interface Work permits PublishBatch, BindingChanges {}
