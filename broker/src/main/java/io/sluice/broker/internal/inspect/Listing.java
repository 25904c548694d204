package io.sluice.broker.internal.inspect;

import io.sluice.broker.internal.access.User;
import io.sluice.broker.internal.delivery.Interest;
import io.sluice.broker.internal.delivery.Profile;
import io.sluice.broker.internal.hub.Hub;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.value.Texts;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The subscriptions that one user may see. Their ids are those of the pipeline, which also order them. */
final class Listing {
    private static final int MAX_LISTED_CHARACTERS = 1000;

    /** A page that has taken this long ends early. */
    private static final long PAGE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Hub hub;
    private final User viewer;
    private final Samples samples;

    Listing(Hub hub, User viewer) {
        this.hub = hub;
        this.viewer = viewer;
        this.samples = new Samples(hub.meters.recent, viewer);
    }

    /** Those from that id on whose name, user, client, pattern or filter holds the text. */
    Json page(int from, int limit, String search) {
        long start = System.nanoTime();
        List<Json> rows = new ArrayList<>();
        for (int id = from; id < hub.interestLimit(); id++) {
            Interest interest = hub.interest(id);
            Profile profile = visible(interest);
            if (interest == null || profile == null || !mentions(profile, search)) {
                continue;
            }
            if (rows.size() == limit || (!rows.isEmpty() && System.nanoTime() - start > PAGE_NANOS)) {
                return new Json().with("subscriptions", rows).with("next", id);
            }
            rows.add(describe(id, interest, profile, MAX_LISTED_CHARACTERS)
                    .with("findings", Diagnosis.briefly(Parser.parse(profile.filter()), eventsFor(profile), samples)));
        }
        return new Json().with("subscriptions", rows);
    }

    /** By its id, and failing that by its name. */
    Json one(String nameOrId) {
        int found = nameOrId.matches("[0-9]{1,9}") ? Integer.parseInt(nameOrId) : -1;
        Profile byId = found < 0 ? null : visible(hub.interest(found));
        for (int id = 0; byId == null && id < hub.interestLimit(); id++) {
            Profile profile = visible(hub.interest(id));
            found = profile != null && !nameOrId.isEmpty() && profile.name().equals(nameOrId) ? id : found;
        }
        Interest interest = found < 0 ? null : hub.interest(found);
        Profile profile = visible(interest);
        if (interest == null || profile == null) {
            throw new SluiceException(Code.NOT_FOUND, false, "there is no subscription '" + nameOrId + "'");
        }
        return Diagnosis.inFull(
                describe(found, interest, profile, Integer.MAX_VALUE),
                Parser.parse(profile.filter()),
                profile.topicPattern(),
                eventsFor(profile),
                samples);
    }

    private @Nullable Profile visible(@Nullable Interest interest) {
        Profile profile = interest == null ? null : interest.profile();
        return profile != null && profile.isVisibleTo(viewer) ? profile : null;
    }

    private List<Samples.Entry> eventsFor(Profile profile) {
        return samples.on(profile.topicPattern(), hub.users.named(profile.user()));
    }

    private static boolean mentions(Profile profile, String text) {
        return profile.filter().contains(text)
                || profile.name().contains(text)
                || profile.topicPattern().contains(text)
                || profile.user().contains(text)
                || profile.client().contains(text);
    }

    private static Json describe(int id, Interest interest, Profile profile, int maxCharacters) {
        boolean isLive = profile.kind() == Profile.Kind.LIVE;
        return new Json()
                .with("id", id)
                .with("kind", profile.kind().label)
                .with("name", isLive ? null : profile.name())
                .with("client", isLive ? profile.client() : null)
                .with("user", profile.user().isEmpty() ? null : profile.user())
                .with("topic", Texts.abbreviate(profile.topicPattern(), maxCharacters))
                .with("filter", Texts.abbreviate(profile.filter(), maxCharacters))
                .with("indexed", interest.isIndexed())
                .with("matches", profile.matches())
                .with("consumers", profile.consumers())
                .with(
                        "backlog",
                        isLive
                                ? null
                                : new Json()
                                        .with("events", profile.backlogEvents())
                                        .with("bytes", profile.backlogBytes()));
    }
}
