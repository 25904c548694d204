package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.security.UserLimit;
import io.sluice.broker.internal.security.UserQuotas;
import io.sluice.broker.internal.store.QueueDefinition;
import java.util.HashMap;
import java.util.Map;

/** Counts each queue against the limits of the user who pays for it. It belongs to the store's thread. */
public final class Payers {
    private final UserQuotas quotas;
    private final Map<String, Payer> byName = new HashMap<>();

    public Payers(UserQuotas quotas) {
        this.quotas = quotas;
    }

    /** Throws {@link SluiceException} if its user may have no more of these. */
    void checkRoomFor(QueueDefinition queue) {
        UserLimit limit = Payer.limitOf(queue);
        if (limit != null && !queue.payer().isEmpty()) {
            quotas.check(quotas.owner(queue.payer()), limit, 1);
        }
    }

    /** In place of whoever paid for it before. */
    void charge(DurableQueue queue) {
        uncharge(queue);
        String name = queue.definition().payer();
        if (!name.isEmpty()) {
            byName.computeIfAbsent(name, unused -> new Payer(name, quotas)).add(queue);
        }
    }

    void uncharge(DurableQueue queue) {
        Payer payer = queue.payer();
        if (payer != null && payer.remove(queue)) {
            byName.remove(payer.name);
        }
    }
}
