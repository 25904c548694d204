package io.sluice.cli;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the code to the rules in docs/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(location -> !location.contains("-tests.jar"))
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.sluice");

    private static final String BROKER = "io.sluice.broker.internal.";

    /** The broker's packages, from the top. Each may use only those after it, and "protocol.*" are the protocols. */
    private static final List<String> LAYERS = List.of(
            "server",
            "webhook",
            "protocol.*",
            "protocol",
            "admin",
            "replication",
            "session",
            "bridge",
            "rule",
            "queue",
            "sets",
            "backup",
            "routing",
            "store",
            "delivery",
            "event",
            "metrics",
            "security",
            "limits",
            "runtime");

    private static final List<String> EVERYONE = List.of("java", "org.jspecify");

    /** By a module's package, the modules and libraries that it uses. It may also use what those modules use. */
    private static final Map<String, List<String>> USES = Map.ofEntries(
            Map.entry(
                    "io.sluice.cli",
                    List.of(
                            "io.sluice.cluster",
                            "io.sluice.kafka",
                            "io.sluice.amqp",
                            "io.sluice.bench",
                            "picocli",
                            "de.siegmar.fastcsv",
                            "org.mozilla.universalchardet",
                            "me.tongfei.progressbar")),
            Map.entry(
                    "io.sluice.bench",
                    List.of(
                            "io.sluice.workload",
                            "io.sluice.client",
                            "org.HdrHistogram",
                            "org.jfree",
                            "javax.management",
                            "com.sun.management")),
            Map.entry("io.sluice.workload", List.of("io.sluice.core")),
            Map.entry("io.sluice.amqp", List.of("io.sluice.broker", "org.apache.qpid.protonj2")),
            Map.entry("io.sluice.kafka", List.of("io.sluice.broker", "org.apache.kafka")),
            Map.entry("io.sluice.cluster", List.of("io.sluice.broker", "org.apache.ratis")),
            Map.entry(
                    "io.sluice.broker",
                    List.of(
                            "io.sluice.client",
                            "io.sluice.rules",
                            "org.rocksdb",
                            "io.prometheus",
                            "com.nimbusds",
                            "com.sun.management",
                            "javax.crypto",
                            "javax.naming",
                            "javax.security.auth")),
            Map.entry("io.sluice.client", List.of("io.netty", "javax.net.ssl", "com.fasterxml.jackson.core")),
            Map.entry("io.sluice.mpi", List.of("io.sluice.matcher", "mpi", "javax.imageio")),
            Map.entry("io.sluice.gpu", List.of("io.sluice.core", "jcuda")),
            Map.entry("io.sluice.rules", List.of("io.sluice.core")),
            Map.entry("io.sluice.matcher", List.of("io.sluice.core", "jdk.incubator.vector")),
            Map.entry(
                    "io.sluice.core",
                    List.of(
                            "io.sluice.stream",
                            "org.agrona.collections",
                            "com.fasterxml.jackson.core",
                            "com.google.re2j",
                            "org.locationtech.jts",
                            "org.objectweb.asm")),
            Map.entry("io.sluice.stream", List.of()));

    private static Stream<String> reachableFrom(String module) {
        return Stream.concat(
                Stream.of(module),
                USES.getOrDefault(module, List.of()).stream().flatMap(ArchitectureTest::reachableFrom));
    }

    @Test
    void importsRunDownTheTable() {

        Set<String> modules = new HashSet<>();
        List<String> breaches = new ArrayList<>();
        for (JavaClass type : CLASSES) {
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

    @Test
    void theBrokersImportsRunDownItsLayers() {
        assertThat(brokerClasses().map(ArchitectureTest::layerOf).distinct())
                .containsExactlyInAnyOrderElementsOf(LAYERS);
        assertThat(brokerClasses()
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                        .filter(ArchitectureTest::runsUpOrAcross)
                        .map(Dependency::getDescription))
                .isEmpty();
    }

    @Test
    void onlyTheStoreKnowsRocksAndNothingBelowTheSessionsKnowsSockets() {
        assertThat(usersOf("org.rocksdb.").map(JavaClass::getPackageName)).containsOnly(BROKER + "store.rocks");
        assertThat(usersOf("io.netty.channel.").map(ArchitectureTest::layerOf))
                .containsOnly("server", "protocol.*", "protocol", "replication", "session", "runtime");
        // The disk has a codec of its own, so that the wire can change without it.
        assertThat(usersOf("io.sluice.client.internal.")
                        .filter(type -> layerOf(type).equals("store")))
                .isEmpty();
    }

    @Test
    void onlyTheInjectedClockReadsTheTime() {
        Pattern readsTime = Pattern.compile(
                "java\\.lang\\.System\\.(nanoTime|currentTimeMillis)\\(.*"
                        + "|java\\.time\\.\\w+\\.(now|system\\w*)\\((?<!ZoneId.systemDefault\\().*|java\\.util\\.Date\\.<init>\\(\\)");
        assertThat(brokerClasses()
                        .flatMap(type -> type.getAccessesFromSelf().stream())
                        .filter(access -> readsTime
                                .matcher(access.getTarget().getFullName())
                                .matches())
                        .map(access -> access.getOriginOwner().getSimpleName()))
                .containsOnly("SystemClock");
        assertThat(usersOf(BROKER + "runtime.SystemClock").map(ArchitectureTest::layerOf))
                .containsOnly("server");
    }

    /** A collaborator is whatever the server's wiring makes once, and gives to others. */
    @Test
    void noClassHandsOutACollaborator() {
        Set<JavaClass> collaborators = Stream.of("BrokerCore", "RunningCore")
                .flatMap(name -> CLASSES.get(BROKER + "server." + name).getConstructors().stream())
                .flatMap(wiring -> Stream.concat(
                        wiring.getRawParameterTypes().stream(),
                        wiring.getConstructorCallsFromSelf().stream().map(JavaAccess::getTargetOwner)))
                .filter(type -> type.getName().startsWith(BROKER) && !type.isRecord())
                .collect(toSet());
        assertThat(collaborators).extracting(JavaClass::getSimpleName).contains("Router", "MessageStore", "Clock");
        // The first two carry collaborators from the server to a protocol, which takes them apart as it starts.
        // A provider makes one for the server.
        Set<String> carriers = Set.of("BrokerContext", "ConnectionServices", "Provider");
        assertThat(brokerClasses()
                        .filter(type -> !layerOf(type).equals("server") && !carriers.contains(type.getSimpleName()))
                        .flatMap(type -> Stream.<JavaMember>concat(
                                type.getFields().stream().filter(field -> collaborators.contains(field.getRawType())),
                                type.getMethods().stream()
                                        .filter(method -> collaborators.contains(method.getRawReturnType()))))
                        .filter(member -> !member.getModifiers().contains(JavaModifier.PRIVATE)
                                && !member.getModifiers().contains(JavaModifier.SYNTHETIC))
                        .map(JavaMember::getFullName))
                .isEmpty();
        assertThat(brokerClasses()
                        .filter(type -> !layerOf(type).equals("server"))
                        .flatMap(type -> type.getFields().stream())
                        .filter(field -> field.getRawType().getSimpleName().equals("BrokerContext")
                                && !field.getModifiers().contains(JavaModifier.SYNTHETIC))
                        .map(JavaMember::getFullName))
                .isEmpty();
    }

    private static Stream<JavaClass> brokerClasses() {
        return CLASSES.stream().filter(type -> type.getName().startsWith(BROKER));
    }

    /** The broker's classes that use a class whose name starts like that. */
    private static Stream<JavaClass> usersOf(String prefix) {
        return brokerClasses()
                .filter(type -> type.getDirectDependenciesFromSelf().stream()
                        .anyMatch(use -> use.getTargetClass().getName().startsWith(prefix)));
    }

    private static String layerOf(JavaClass type) {
        String name = type.getPackageName().substring(BROKER.length());
        return name.startsWith("protocol.") ? "protocol.*" : name.replaceFirst("\\..*", "");
    }

    private static boolean runsUpOrAcross(Dependency use) {
        JavaClass from = use.getOriginClass();
        JavaClass to = use.getTargetClass().getBaseComponentType();
        if (!to.getName().startsWith(BROKER) || to.getPackage().equals(from.getPackage())) {
            return false;
        }
        // A protocol is found through the registry, so no other package names it.
        return layerOf(to).equals("protocol.*") || LAYERS.indexOf(layerOf(to)) < LAYERS.indexOf(layerOf(from));
    }
}
