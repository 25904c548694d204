package io.sluice.cli;

/** The Vector API, for the commands that match many filters. It would only slow the start of the others. */
final class VectorModule {
    private VectorModule() {}

    /** As {@code --add-modules} would, but without the warning that no flag turns off. The jar's manifest allows it. */
    static void load() {
        try {
            Class.forName("jdk.internal.module.Modules")
                    .getMethod("loadModule", String.class)
                    .invoke(null, "jdk.incubator.vector");
        } catch (ReflectiveOperationException e) {
            // The engines then use their scalar code, and --stats says so.
        }
    }
}
