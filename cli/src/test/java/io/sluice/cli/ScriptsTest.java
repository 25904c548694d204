package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The scripts must also run with macOS's bash 3.2 and BSD tools. This looks for the usual forms that do not. */
class ScriptsTest {
    @ParameterizedTest(name = "{1}")
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            \\b(sed|grep) [^|]*\\\\[?+|sSwWb] => sed -n 's/^# \\?//p'
            \\bsed( -\\w+)* -(i |r|z) => sed -i 's/a/b/' file
            \\bgrep -\\w*P => grep -oP x
            (?<!GNU\\*\\) tar=\\()\\btar .*--(owner|sort|mtime) => tar --owner=0 -czf a b
            \\b(du|cp|mv|ln|rm|mkdir|mktemp|sort|head|wc) ([^|;&]* )?--\\w => du -sm --apparent-size .
            \\b(readlink -f|stat -c|date -d|nproc|realpath|sha256sum)\\b => readlink -f x
            \\bfind .* -(printf|regextype) => find . -printf %p
            \\b(mapfile|readarray|coproc|(declare|local) -[An])\\b => declare -A seen
            \\$\\{\\w+(,|\\^|@[A-Z]|\\[-) => echo ${name,,}
            &>>|;;&|\\|& |\\[ -v => run |& tee log
            """)
    void noScriptHasAFormThatOnlyGnuToolsOrBash4Take(String regex, String example) throws IOException {
        Pattern form = Pattern.compile(regex);
        assertThat(example).containsPattern(form);
        for (Path script : scripts()) {
            assertThat(Files.readAllLines(script))
                    .as("%s", script)
                    .filteredOn(line ->
                            !line.strip().startsWith("#") && form.matcher(line).find())
                    .isEmpty();
        }
    }

    private static List<Path> scripts() throws IOException {
        List<Path> scripts = new ArrayList<>(List.of(Path.of("../bench-peers/run")));
        for (String folder : List.of("../bin", "../dist/bin")) {
            try (Stream<Path> files = Files.list(Path.of(folder))) {
                files.forEach(scripts::add);
            }
        }
        return scripts;
    }
}
