package io.sluice.cli;

import java.nio.file.Files;
import java.nio.file.Path;

/** Writes the listings that {@link ReleaseIT} checks. {@code bin/record-release} runs it in a release, with its jars. */
final class ListingWriter {
    private ListingWriter() {}

    /** Takes a new folder for the listings, and a folder to work in. */
    public static void main(String[] arguments) throws Exception {
        Path listings = Files.createDirectory(Path.of(arguments[0]));
        Path work = Path.of(arguments[1]);
        Files.write(listings.resolve("api.txt"), ApiListing.facts());
        Files.write(listings.resolve("flags.txt"), CommandListing.flags());
        Files.write(listings.resolve("settings.txt"), CommandListing.settings(work));
        RunningListing running = new RunningListing(work);
        Files.write(listings.resolve("routes.txt"), running.routes);
        Files.write(listings.resolve("json.txt"), running.json);
        Files.write(listings.resolve("metrics.txt"), running.metrics);
    }
}
