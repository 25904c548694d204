package io.sluice.amqp.internal;

import io.sluice.broker.internal.session.CompletionCallback;

/** What the broker has made of one link. */
interface ClientLink {
    /** Answers the client's attach, now or later. Throws {@link SluiceException} to refuse it. */
    void attach();

    /** {@code isClosing} says that the client has closed the link, and not only detached it or gone. */
    void detach(boolean isClosing, CompletionCallback whenDone);
}
