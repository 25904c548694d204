import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * For build-archive: copies each jar's licences and notices into a folder of the jar's name. The arguments are the
 * parent of those folders, and the jars. The jar command would start Java twice for each, and take 20 seconds.
 */
class CopyNotices {
    public static void main(String[] arguments) throws IOException {
        for (int i = 1; i < arguments.length; i++) {
            Path folder = Path.of(arguments[0]).resolve(Path.of(arguments[i]).getFileName());
            try (ZipFile jar = new ZipFile(arguments[i])) {
                for (ZipEntry entry : Collections.list(jar.entries())) {
                    if (entry.getName().matches("(META-INF/)?[^/]*(LICENSE|NOTICE)[^/]*")) {
                        Path copy = Files.createDirectories(folder).resolve(entry.getName().replace("META-INF/", ""));
                        Files.write(copy, jar.getInputStream(entry).readAllBytes());
                    }
                }
            }
        }
    }
}
