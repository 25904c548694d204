package io.sluice.workload.internal;

import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Webhook routing: 20 filters for each account, on a list of types and often a key prefix or a region. */
final class Routing implements Shape {
    private static final int FILTERS_PER_ACCOUNT = 20;
    private static final long FIRST_ACCOUNT = 100_000_000_000L;
    private static final List<String> TYPES = Stream.of("object", "order", "invoice", "user", "device")
            .flatMap(noun ->
                    Stream.of(".created", ".updated", ".deleted", ".expired").map(noun::concat))
            .toList();
    private static final List<String> FOLDERS =
            List.of("logs/", "images/", "video/", "reports/2026/", "backup/daily/", "uploads/", "tmp/", "exports/csv/");
    private static final List<String> REGIONS = List.of("us-east-1", "us-west-2", "eu-west-1", "ap-south-1");

    private final int accounts;
    private final Zipf activity;

    Routing(GivenValues parameters, long filters) {
        accounts = (int) Math.max(1, Math.min(10_000_000, filters / FILTERS_PER_ACCOUNT));
        activity = new Zipf(accounts, parameters.number(Parameter.SKEW, 0));
    }

    @Override
    public Drawn filter(long index, SplittableRandom random) {
        int account = (int) (index % accounts);
        List<String> types = random.ints(0, TYPES.size())
                .distinct()
                .limit(random.nextInt(1, 4))
                .mapToObj(TYPES::get)
                .toList();
        String folder = pick(FOLDERS, random);
        String region = pick(REGIONS, random);
        int percent = random.nextInt(100);
        String more = percent < 40
                ? " AND detail.key LIKE '" + folder + "%'"
                : percent < 65 ? " AND region = '" + region + "'" : "";
        return new Drawn(
                "account = '" + idOf(account) + "' AND type IN ('" + String.join("', '", types) + "')" + more,
                dice -> webhook(account, pick(types, dice), region, folder, dice));
    }

    @Override
    public String event(long index, SplittableRandom random) {
        return webhook(
                activity.draw(random), pick(TYPES, random), pick(REGIONS, random), pick(FOLDERS, random), random);
    }

    private static String webhook(int account, String type, String region, String folder, SplittableRandom random) {
        HexFormat hex = HexFormat.of();
        return "{\"version\":\"0\",\"id\":\"" + hex.toHexDigits(random.nextLong()) + "\",\"type\":\"" + type
                + "\",\"source\":\"storage\",\"account\":\"" + idOf(account)
                + "\",\"time\":\"2026-07-01T10:" + random.nextInt(10, 60) + ":" + random.nextInt(10, 60)
                + "Z\",\"region\":\"" + region
                + "\",\"detail\":{\"bucket\":\"bucket-" + random.nextInt(1000) + "\",\"key\":\"" + folder
                + hex.toHexDigits(random.nextInt()) + ".dat\",\"size\":" + random.nextInt(1 << 24)
                + ",\"etag\":\"" + hex.toHexDigits(random.nextLong()) + "\",\"reason\":\"put\"}}";
    }

    private static long idOf(int account) {
        return FIRST_ACCOUNT + account * 7919L;
    }

    private static String pick(List<String> options, SplittableRandom random) {
        return options.get(random.nextInt(options.size()));
    }
}
