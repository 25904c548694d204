package io.sluice.cli;

import static java.util.Objects.requireNonNull;

import io.sluice.cli.internal.io.Stdout;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
        name = "completion",
        description = "Prints a script that completes commands and options in bash and zsh.",
        footer = {"", "Example:", "  source <(sluice completion)"})
final class CompletionCommand implements Callable<Integer> {
    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() {
        new Stdout()
                .write(AutoComplete.bash("sluice", requireNonNull(spec).root().commandLine()))
                .flush();
        return 0;
    }
}
