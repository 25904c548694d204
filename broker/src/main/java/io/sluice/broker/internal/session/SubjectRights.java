package io.sluice.broker.internal.session;

import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.security.Login;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UserQuotas;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.security.UsersFile;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the rights of JWTs' subjects for as long as they have anything in the broker. Their queues, sets, rules and wills
 * must work while they are away, and after a restart. For any thread.
 */
public final class SubjectRights {
    private static final String NAMESPACE = "jwt";

    private final QueueService store;
    private final Users users;
    private final UserQuotas quotas;

    /** By subject, when the token was issued whose rights to read are kept. */
    private final Map<String, Long> issuedAt = new ConcurrentHashMap<>();

    public SubjectRights(QueueService store, Users users, UserQuotas quotas) {
        this.store = store;
        this.users = users;
        this.quotas = quotas;
    }

    /** After the queues have been loaded, and before the store's thread starts. */
    public void load() {
        users.forgetSubjects();
        store.loadSessionState(NAMESPACE, (name, value) -> {
            issuedAt.put(name, value.signed());
            List<String> cells = new ArrayList<>();
            while (value.hasMore()) {
                cells.add(value.text());
            }
            users.setSubject(name, UsersFile.user(name, cells));
            // So that a sweep finds it.
            quotas.hold(name).release();
        });
    }

    /** To be called now and then. Forgets the users who have nothing in the broker. */
    public void sweep() {
        quotas.sweep(name -> {
            if (issuedAt.remove(name) != null) {
                set(name, null);
            }
        });
    }

    /**
     * Takes the rights and the limits of a token that names what it may read, unless a newer such token has been seen. From
     * any other, it takes only the rights to publish. The caller must hold the user's usage, or a sweep could undo this.
     */
    synchronized void remember(User token, Login.Claims claims) {
        String name = token.name();
        User known = users.subject(name);
        if (known != null && claims.namesReading() && claims.issuedAtMillis() < issuedAt.getOrDefault(name, 0L)) {
            return;
        }
        issuedAt.merge(name, claims.namesReading() ? claims.issuedAtMillis() : 0L, Math::max);
        User reader = known == null || claims.namesReading() ? token : known;
        User merged = new User(
                name,
                known == null || !token.mayPublish().isEmpty() ? token.mayPublish() : known.mayPublish(),
                reader.maySubscribe(),
                reader.isAdmin(),
                reader.limits());
        if (!merged.equals(known)) {
            set(name, merged);
        }
    }

    private void set(String name, @Nullable User rights) {
        RecordWriter value = new RecordWriter();
        if (rights != null) {
            value.signed(issuedAt.getOrDefault(name, 0L));
            UsersFile.cellsOf(rights).forEach(value::text);
        }
        users.setSubject(name, rights);
        store.setStateOnceStoring(
                new SessionStateStore.Change(NAMESPACE, name, rights == null ? null : value.toArray()));
    }
}
