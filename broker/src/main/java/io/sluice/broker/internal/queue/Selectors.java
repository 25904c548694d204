package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.routing.BackgroundEvaluator;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.security.SystemTopics;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.SetName;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes selectors. Each takes only the events of its pattern that its user may read at the time. For any thread. */
public final class Selectors {
    private final MessageStore messages;
    private final BackgroundEvaluator evaluator;
    private final Router router;
    private final CommitPath commitPath;
    private final Users users;

    public Selectors(
            MessageStore messages, BackgroundEvaluator evaluator, Router router, CommitPath commitPath, Users users) {
        this.messages = messages;
        this.evaluator = evaluator;
        this.router = router;
        this.commitPath = commitPath;
        this.users = users;
    }

    /** With a set, the filter is not used. */
    Selector of(Supplier<User> user, String topicPattern, Expr filter, @Nullable SetName set) {
        TopicPattern pattern = TopicPattern.parse(topicPattern);
        // Through a set, it is the set's own filters that must name $SYS.
        boolean takesSystem = set != null || SystemTopics.areNamedBy(pattern);
        Predicate<StoredMessage> takes =
                message -> pattern.matches(message.events().topic(message.event()))
                        && (takesSystem || !MessageProperties.isSystem(message.events(), message.event()))
                        && mayRead(user.get(), message);
        return set == null
                ? new FilterSelector(messages, evaluator, commitPath, takes, filter)
                : new SetSelector(
                        messages,
                        router,
                        commitPath,
                        takes.and(message -> mayRead(users.named(set.owner()), message)),
                        set);
    }

    Selector of(QueueDefinition queue) {
        return of(() -> users.named(queue.owner()), queue.topicPattern(), Parser.parse(queue.filter()), queue.set());
    }

    private static boolean mayRead(User user, StoredMessage message) {
        return Events.isReadableBy(user, message.events(), message.event());
    }
}
