package io.sluice.cli;

import io.sluice.cli.internal.io.Failure;

/** The {@code sluice} command. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        System.exit(isPlainExplain(arguments) ? explain(arguments) : Commands.run(arguments));
    }

    /** People call it in a loop, and reading options would take longer than all the rest. */
    private static boolean isPlainExplain(String[] arguments) {
        for (String argument : arguments) {
            if (argument.startsWith("-") && argument.length() > 1) {
                return false;
            }
        }
        return (arguments.length == 2 || arguments.length == 3) && arguments[0].equals("explain");
    }

    private static int explain(String[] arguments) {
        try {
            return ExplainCommand.of(arguments[1], arguments.length == 3 ? arguments[2] : null)
                    .call();
        } catch (RuntimeException | Error e) {
            return Failure.report(e, false);
        }
    }
}
