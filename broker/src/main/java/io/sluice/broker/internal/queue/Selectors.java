package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.routing.BackgroundEvaluator;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.SetName;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Makes selectors. Each takes only the topics of its pattern that its user may read. For any thread. */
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
    Selector of(User user, String topicPattern, Expr filter, @Nullable SetName set) {
        TopicPattern pattern = TopicPattern.parse(topicPattern);
        Predicate<String> takesTopic = topic -> pattern.matches(topic) && user.mayRead(topic);
        return set == null
                ? new FilterSelector(messages, evaluator, commitPath, takesTopic, filter)
                : new SetSelector(messages, router, commitPath, takesTopic.and(users.named(set.owner())::mayRead), set);
    }

    Selector of(QueueDefinition queue) {
        return of(users.named(queue.owner()), queue.topicPattern(), Parser.parse(queue.filter()), queue.set());
    }
}
