/**
 * Backups. In the broker, {@link io.sluice.broker.internal.backup.Backups} serves checkpoints of the store. In the
 * commands, {@link io.sluice.broker.internal.backup.Backup} copies one into a folder, and {@link
 * io.sluice.broker.internal.backup.Restore} makes a data folder of that.
 */
@NullMarked
package io.sluice.broker.internal.backup;

import org.jspecify.annotations.NullMarked;
