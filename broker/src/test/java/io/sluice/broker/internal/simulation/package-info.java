/**
 * A deterministic simulation of the broker's core: the real router, sessions, queues and store logic, on one thread. A
 * seed decides everything, so it replays a whole run. Start at {@link Simulation}.
 *
 * <ul>
 *   <li><b>Around the broker:</b> {@link Machine} starts and kills it. {@link Scheduler} interleaves its threads. The
 *       classes named Simulated, and {@link FaultyDisk}, stand in for time, sockets, the engine and RocksDB.
 *   <li><b>The load:</b> {@link Scenario} picks the settings and the {@link Fault faults}. Each {@link Client} plays
 *       some {@link Role roles}.
 *   <li><b>The model:</b> {@link Model} knows what was sent, and {@link StoreMirror} what was written. {@link
 *       CommitChecks} judges each write, {@link AnswerChecks} each answer, {@link Attachment} and {@link
 *       LiveSubscription} each delivery, and {@link StoreAudit} the whole store. {@link SetModel} knows
 *       the versions of each filter set, and {@link ManagedQueueChecks} judges backfills and redrives.
 *   <li><b>Progress:</b> now and then the faults end for a <em>rest</em>, in which the broker must finish all that it
 *       owes and go idle. {@link CleanUp} ends the run.
 * </ul>
 *
 * <p>To add a feature, give it a role that uses it and checks its answers, any settings in the scenario, and an entry in
 * {@link Coverage}. If it stores new keys, teach them to the audit. Then plant a fault in it, in {@code
 * bin/check-simulation}, to see that the checks bite.
 */
package io.sluice.broker.internal.simulation;
