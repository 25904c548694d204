package io.sluice.mpi;

import io.sluice.mpi.internal.owner.Launch;
import io.sluice.mpi.internal.owner.MpiJob;
import io.sluice.mpi.internal.owner.RankLink;
import io.sluice.mpi.internal.wire.Blueprint;
import io.sluice.stream.Farm;
import io.sluice.stream.internal.FarmAccess;
import java.io.Serializable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/**
 * Where and how a farm's workers run as MPI ranks, one worker to a rank. A pipeline with such a farm starts {@code
 * mpirun} itself, and ends it. An instance is immutable.
 *
 * <pre>{@code
 * Farm<String, Integer> lengths = Ranks.onThisHost().place(
 *         () -> Farm.onDemand(4, worker -> Stage.map(String::length)), Serializer.strings(), Serializer.integers());
 * }</pre>
 *
 * <p>The ranks get this JVM's class path, which must hold Open MPI's {@code mpi.jar}. Whatever goes wrong with them
 * fails the pipeline with a {@link RankException}.
 */
public final class Ranks {
    /** Describes a farm. It is called here and in every rank, so what it captures must be serializable, and at most 48 KiB. */
    @FunctionalInterface
    public interface FarmFactory<I, O> extends Supplier<Farm<I, O>>, Serializable {}

    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration MIN_TIMEOUT = Duration.ofMillis(500);
    private static final Duration MAX_TIMEOUT = Duration.ofHours(1);

    private final Launch launch;

    private Ranks(Launch launch) {
        this.launch = launch;
    }

    public static Ranks onThisHost() {
        return new Ranks(new Launch(null, List.of(), List.of(), DEFAULT_TIMEOUT));
    }

    /** Deals the ranks out in turn to the hosts of an Open MPI host file, which must list this one. */
    public static Ranks onHosts(Path hostFile) {
        return new Ranks(new Launch(hostFile.toAbsolutePath(), List.of(), List.of(), DEFAULT_TIMEOUT));
    }

    /** Further words for {@code mpirun}'s command line. They override the settings that are made for it. */
    public Ranks withMpirunOptions(List<String> words) {
        return new Ranks(new Launch(launch.hostFile(), List.copyOf(words), launch.javaOptions(), launch.timeout()));
    }

    /** Further options for the ranks' JVMs, such as {@code -Xmx8g}. */
    public Ranks withJavaOptions(List<String> options) {
        return new Ranks(new Launch(launch.hostFile(), launch.mpirunOptions(), List.copyOf(options), launch.timeout()));
    }

    /** How long a rank's whole process may stand still before it counts as lost. A slow stage does not count. The default is 10 seconds. */
    public Ranks withTimeout(Duration timeout) {
        if (timeout.compareTo(MIN_TIMEOUT) < 0 || timeout.compareTo(MAX_TIMEOUT) > 0) {
            throw new IllegalArgumentException(
                    "the rank timeout is from 0.5 to 3600 seconds, not " + timeout.toMillis() / 1e3);
        }
        return new Ranks(new Launch(launch.hostFile(), launch.mpirunOptions(), launch.javaOptions(), timeout));
    }

    /**
     * The factory's farm, with its workers on ranks.
     *
     * @throws IllegalArgumentException if the factory or a serializer cannot be copied to the ranks
     */
    public <I, O> Farm<I, O> place(FarmFactory<I, O> factory, Serializer<I> items, Serializer<O> results) {
        String home = factory.getClass().getNestHost().getName();
        if (ClassLoader.getSystemResource(home.replace('.', '/') + ".class") == null) {
            throw new IllegalArgumentException("the ranks could not load " + home
                    + ", which is not on the class path; compile it with javac first");
        }
        Blueprint<I, O> blueprint = new Blueprint<>(factory, items, results);
        String encoded = blueprint.encode();
        return FarmAccess.place(
                factory.get(),
                (workers, onFailure) -> RankLink.open(new MpiJob(launch, encoded, workers), blueprint, onFailure));
    }
}
