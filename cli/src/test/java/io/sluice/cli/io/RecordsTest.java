package io.sluice.cli.io;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.internal.read.JsonScanner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecordsTest {
    @TempDir
    Path folder;

    /** Each record as "LINE BODY", or "LINE! cause" if it is bad. */
    private List<String> read(String name, String content) throws IOException {
        Path file = Files.writeString(folder.resolve(name), content);
        List<String> records = new ArrayList<>();
        boolean whole = new Records(List.of(file), Records.Format.AUTO).read("test", false, chunk -> {
            for (int i = 0; i < chunk.events.size(); i++) {
                byte[] body = chunk.body(i);
                records.add(
                        new JsonScanner().isValid(body, 0, body.length)
                                ? chunk.line(i) + " " + new String(body, UTF_8)
                                : chunk.describeFault(i).replaceFirst(".*?:([0-9]+): ([^:,;]*).*", "$1! $2"));
            }
        });
        assertThat(whole).isTrue();
        return records;
    }

    @Test
    void linesMayHaveAMarkBlanksAndAnyEnding() throws IOException {
        assertThat(read("x", "\uFEFF{\"a\":1}\r\n \r\n{\"a\":\n{}"))
                .containsExactly("1 {\"a\":1}", "3! not JSON", "4 {}");
        assertThat(read("x", "oops, a bad start\n{}\n")).containsExactly("1! not JSON", "2 {}");
        assertThat(read("x", "")).isEmpty();
        assertThat(read("x", "[1,2]\n[3]\n")).containsExactly("1 [1,2]", "2 [3]");
        assertThat(read("x", "[INFO] x\n{}\n")).containsExactly("1! not JSON", "2 {}");
        assertThat(read("x", "hello, world\n")).containsExactly("1! this is not JSON");
    }

    @Test
    void anArrayGoesOnAfterABadElement() throws IOException {
        assertThat(read("x", "[\n {\"a\":\"]}\\\"\"},\n {\"a\":oops},\n {\"a\":\"open},\n\n 7, [1]\n]\n"))
                .containsExactly("2 {\"a\":\"]}\\\"\"}", "3! not JSON", "4! not JSON", "6 7", "6 [1]");
        assertThat(read("x", "[{},")).containsExactly("1 {}", "1! the array has no closing ']'");
        assertThat(read("x", "[{},{\"a\":")).containsExactly("1 {}", "1! the record that starts here never ends");
        assertThat(read("x", "{\n\"a\":1}\n{\n}")).containsExactly("1 {\n\"a\":1}", "3 {\n}");
    }

    @Test
    void rowsBecomeObjectsOfStrings() throws IOException {
        assertThat(read("x", "a, b\n\"1,\"\"\n2\",é\n\n,\n1,2,3\n4,\"open\n5,6\n"))
                .containsExactly(
                        "2 {\"a\":\"1,\\\"\\n2\",\"b\":\"é\"}",
                        "5 {\"a\":\"\",\"b\":\"\"}",
                        "6! the row has 3 cells",
                        "7! a quote is left open");
        assertThat(read("x", "a,b\n\"Big\" Al,1\n5\" nail,\"\"\n"))
                .containsExactly("2! text follows a cell's closing quote", "3 {\"a\":\"5\\\" nail\",\"b\":\"\"}");
        assertThat(read("x", "a\tb\n1,5\t2")).containsExactly("2 {\"a\":\"1,5\",\"b\":\"2\"}");
    }

    @Test
    void recordsThatStraddleReadsAreWhole() throws IOException {
        List<String> texts = IntStream.range(0, 3000)
                .mapToObj(i -> i + "x".repeat(i == 1500 ? 700_000 : i % 301))
                .toList();
        List<String> objects =
                texts.stream().map(text -> "{\"a\":\"" + text + "\"}").toList();
        List<String> expected = IntStream.range(0, texts.size())
                .mapToObj(i -> (i + 2) + " " + objects.get(i))
                .toList();
        assertThat(read("x.jsonl", "\n" + String.join("\n", objects))).isEqualTo(expected);
        assertThat(read("x.json", "[\n" + String.join(",\n", objects) + "]")).isEqualTo(expected);
        assertThat(read("x.csv", "a\r\n" + String.join("\r\n", texts))).isEqualTo(expected);
    }

    @Test
    void aRecordPastTheLimitLosesNoOther() throws IOException {
        assertThat(read("x.jsonl", "{}\n" + "7".repeat(Records.MAX_RECORD_BYTES + 300_000) + "\n{}\n"))
                .containsExactly("1 {}", "2! the record is longer than the limit of 67108864 bytes", "3 {}");
    }
}
