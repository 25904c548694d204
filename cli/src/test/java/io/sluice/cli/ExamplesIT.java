package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compiles and runs the Java in the manual, with no JVM flags. A comment after a println is what it must print. */
@Tag("slow")
class ExamplesIT {
    private static final Path LIBRARIES = Path.of("target/lib").toAbsolutePath();

    @TempDir
    Path folder;

    private static List<String> groups(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"README.md", "docs/java.md"})
    void printWhatTheySay(String page) throws Exception {
        List<String> examples = groups("(?s)```java\n(.*?)```", Files.readString(Path.of("..", page)));
        assertThat(examples).hasSizeGreaterThan(1);
        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0")) {
            for (String example : examples) {
                String imports = example.lines()
                        .filter(line -> line.startsWith("import "))
                        .collect(Collectors.joining("\n"));
                String steps = example.replaceAll("(?m)^import .*", "").replace("127.0.0.1:7373", serve.address());
                Files.writeString(
                        folder.resolve("Example.java"),
                        imports + "\nclass Example { public static void main(String[] arguments) throws Exception {"
                                + steps + "}}");
                Sluice.Result result =
                        Sluice.run(folder, "\"$JAVA_HOME/bin/java\" -cp '" + LIBRARIES + "/*' Example.java");
                assertThat(result.status()).as(result.err()).isZero();
                assertThat(result.out().lines())
                        .as(example)
                        .isNotEmpty()
                        .isEqualTo(groups("(?m)println.* // (.*)", example).stream()
                                .flatMap(said -> Pattern.compile(", then ").splitAsStream(said))
                                .toList());
            }
        }
    }
}
