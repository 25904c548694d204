package io.sluice.broker.internal.simulation;

/** Runs the seeds from one up to another, and prints the first that fails. {@code bin/check-simulation} uses it. */
final class SeedSearch {
    private SeedSearch() {}

    public static void main(String[] arguments) {
        long last = Long.parseLong(arguments[1]);
        for (long seed = Long.parseLong(arguments[0]); seed <= last; seed++) {
            try {
                Simulation.run(seed, new Trace(null));
                RuleSimulation.run(seed);
            } catch (AssertionError failure) {
                System.out.println(failure.getMessage().lines().findFirst().orElseThrow());
                return;
            }
        }
    }
}
