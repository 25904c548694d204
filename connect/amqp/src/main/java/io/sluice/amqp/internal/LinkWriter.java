package io.sluice.amqp.internal;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.apache.qpid.protonj2.engine.Session;

/** Gives a connection's links their turns at writing. */
final class LinkWriter {
    private final Set<OutboundLink> ready = new LinkedHashSet<>();

    /** Those that have messages and credit, and whose session's window is closed.  */
    private final Map<Session, Set<OutboundLink>> blocked = new HashMap<>();

    /** Returns false if the link was waiting for its turn already. */
    boolean add(OutboundLink link) {
        return ready.add(link);
    }

    void remove(OutboundLink link) {
        ready.remove(link);
        blocked.computeIfPresent(
                link.sender.getSession(), (session, links) -> links.remove(link) && links.isEmpty() ? null : links);
    }

    /** Is called after each frame from the client. Returns whether any link can go on. */
    boolean unblock() {
        boolean hasOpened = false;
        for (Iterator<Set<OutboundLink>> all = blocked.values().iterator(); all.hasNext(); ) {
            Set<OutboundLink> links = all.next();
            if (!isBlocked(links.iterator().next())) {
                ready.addAll(links);
                all.remove();
                hasOpened = true;
            }
        }
        return hasOpened;
    }

    /** Returns whether any link had a turn. */
    boolean writeNext() {
        if (ready.isEmpty()) {
            return false;
        }
        OutboundLink link = ready.iterator().next();
        ready.remove(link);
        if (link.write()) {
            ready.add(link);
        } else if (link.isBlockedBySession() && !isBlocked(link)) {
            ready.add(link);
        } else if (link.isBlockedBySession()) {
            blocked.computeIfAbsent(link.sender.getSession(), session -> new LinkedHashSet<>())
                    .add(link);
        }
        return true;
    }

    /** When one link's flow opens the window, protonj2 1.5.0 does not tell the session's other links. A change of capacity does. */
    private static boolean isBlocked(OutboundLink link) {
        link.sender.getSession().setOutgoingCapacity(0).setOutgoingCapacity(-1);
        return link.isBlockedBySession();
    }
}
