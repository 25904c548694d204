package io.sluice.broker.internal.simulation;

/** What outlasts each run of the broker within one seed. */
record World(
        Dice dice,
        Scenario scenario,
        Trace trace,
        SimulatedClock clock,
        Scheduler scheduler,
        SimulatedStore store,
        Model model) {

    static World of(long seed, Trace trace) {
        Dice dice = new Dice(seed);
        Scenario scenario = new Scenario(dice);
        SimulatedClock clock = new SimulatedClock();
        SimulatedStore store = new SimulatedStore(clock);
        return new World(
                dice, scenario, trace, clock, new Scheduler(dice), store, new Model(scenario, store, clock, trace));
    }
}
