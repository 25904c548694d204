package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds imports to the table in docs/architecture.md. */
class ArchitectureTest {
    private static final List<String> EVERYONE = List.of("java", "org.jspecify");

    /** By a module's package, the modules and libraries that it uses. It may also use what those modules use. */
    private static final Map<String, List<String>> USES = Map.of(
            "io.sluice.cli",
            List.of("io.sluice.broker", "io.sluice.bench", "picocli", "de.siegmar.fastcsv", "me.tongfei.progressbar"),
            "io.sluice.bench",
            List.of(
                    "io.sluice.workload",
                    "io.sluice.client",
                    "org.HdrHistogram",
                    "org.jfree",
                    "javax.management",
                    "com.sun.management"),
            "io.sluice.workload",
            List.of("io.sluice.core"),
            "io.sluice.broker",
            List.of(
                    "io.sluice.client",
                    "io.sluice.core",
                    "org.rocksdb",
                    "io.prometheus",
                    "com.sun.management",
                    "javax.crypto",
                    "javax.naming"),
            "io.sluice.client",
            List.of("io.netty", "javax.net.ssl"),
            "io.sluice.mpi",
            List.of("io.sluice.matcher", "mpi", "javax.imageio"),
            "io.sluice.gpu",
            List.of("io.sluice.core", "jcuda"),
            "io.sluice.matcher",
            List.of("io.sluice.core", "jdk.incubator.vector"),
            "io.sluice.core",
            List.of("io.sluice.stream", "org.agrona.collections", "com.fasterxml.jackson.core", "com.google.re2j"),
            "io.sluice.stream",
            List.of());

    private static Stream<String> reachableFrom(String module) {
        return Stream.concat(
                Stream.of(module),
                USES.getOrDefault(module, List.of()).stream().flatMap(ArchitectureTest::reachableFrom));
    }

    @Test
    void importsRunDownTheTable() {
        JavaClasses classes = new ClassFileImporter()
                .withImportOption(location -> !location.contains("-tests.jar"))
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("io.sluice");
        Set<String> modules = new HashSet<>();
        List<String> breaches = new ArrayList<>();
        for (JavaClass type : classes) {
            String module = type.getPackageName().replaceFirst("(io\\.sluice\\.\\w+).*", "$1");
            modules.add(module);
            List<String> allowed =
                    Stream.concat(EVERYONE.stream(), reachableFrom(module)).toList();
            for (Dependency dependency : type.getDirectDependenciesFromSelf()) {
                JavaClass target = dependency.getTargetClass().getBaseComponentType();
                if (!target.isPrimitive()
                        && allowed.stream().noneMatch(prefix -> target.getName().startsWith(prefix + "."))) {
                    breaches.add(dependency.getDescription());
                }
            }
        }
        assertThat(modules).isEqualTo(USES.keySet());
        assertThat(breaches).isEmpty();
    }
}
