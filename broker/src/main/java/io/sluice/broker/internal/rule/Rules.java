package io.sluice.broker.internal.rule;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueSpec;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.FilterCompiler;
import io.sluice.broker.internal.routing.PutResult;
import io.sluice.broker.internal.routing.StoreRequest;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Printer;
import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.core.internal.value.Kinds;
import io.sluice.rules.internal.syntax.Statement;
import io.sluice.rules.internal.syntax.StatementParser;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rules as people manage them. For any thread. A future completes on one of the broker's threads, so what follows it must not
 * wait. A refusal is a {@link SluiceException}, thrown or in the future.
 */
public final class Rules {
    private final RuleScheduler scheduler;
    private final QueueAdmin queues;
    private final FilterCompiler compiler;
    private final CommitPath commitPath;
    private final Database database;
    private final MessageStore messages;
    private final RuleSettings settings;

    /** The new rules that are on their way to the store. */
    private final AtomicInteger coming = new AtomicInteger();

    public Rules(
            RuleScheduler scheduler,
            QueueAdmin queues,
            FilterCompiler compiler,
            CommitPath commitPath,
            Database database,
            MessageStore messages,
            RuleSettings settings) {
        this.scheduler = scheduler;
        this.queues = queues;
        this.compiler = compiler;
        this.commitPath = commitPath;
        this.database = database;
        this.messages = messages;
        this.settings = settings;
    }

    /**
     * Makes a rule, unless the user has that very rule already.
     *
     * @param from where in the history it starts; null for the events from now on
     */
    public CompletableFuture<PutResult> create(User user, String name, String text, Storage.@Nullable Replay from) {
        return compiler.compileThen(List.of(), () -> {
            Statement statement = parse(text);
            String topic = constantTopic(name, statement);
            // The name first, since a bad one would otherwise be reported as a bad default topic.
            SluiceException fault = Storage.nameFault(name);
            if (fault == null && topic != null) {
                fault = new InboundMessage(topic, new byte[0]).fault(Integer.MAX_VALUE, user);
            }
            if (fault != null) {
                throw fault;
            }
            return withinLimit(name, () -> queues.createForRule(user, name, text, inputOf(statement), from))
                    .thenApply(result -> new PutResult(result.isNew(), warnings(statement, topic)));
        });
    }

    public RuleInfo get(User user, String name) {
        LiveRule rule = scheduler.byName().get(name);
        if (rule == null) {
            throw new SluiceException(Code.NOT_FOUND, false, "there is no rule '" + name + "'");
        }
        QueueDefinition input = rule.input.definition();
        user.checkUse("the rule '" + name + "'", input.owner(), input.topicPattern());
        return rule.info();
    }

    /** The rules that the user may see, in the order of their names, from the first after {@code after}. */
    public Stream<RuleInfo> list(User user, String after) {
        return scheduler.byName().tailMap(after, false).values().stream()
                .filter(rule -> user.mayUse(
                        rule.input.definition().owner(), rule.input.definition().topicPattern()))
                .map(LiveRule::info);
    }

    public int count() {
        return scheduler.count();
    }

    /** Deletes its state and its waiting events too. Windows that are open give no rows. */
    public CompletableFuture<?> delete(User user, String name) {
        return queues.delete(user, QueueDefinition.RULE_PREFIX + get(user, name).name());
    }

    public CompletableFuture<Trace> trace(User user, long offset) {
        return StoreRequest.read(commitPath, database, () -> Trace.of(messages, user, offset));
    }

    private CompletableFuture<PutResult> withinLimit(String name, Supplier<CompletableFuture<PutResult>> request) {
        boolean isFull = coming.incrementAndGet() + scheduler.count() > settings.maxRules();
        try {
            if (isFull && !scheduler.byName().containsKey(name)) {
                throw new SluiceException(
                        Code.LIMIT_REACHED,
                        false,
                        "the broker has its limit of " + settings.maxRules() + " rules (max-rules)");
            }
            return request.get().whenComplete((result, failure) -> coming.decrementAndGet());
        } catch (SluiceException e) {
            coming.decrementAndGet();
            throw e;
        }
    }

    private static Statement parse(String text) {
        try {
            Statement statement = StatementParser.parse(text);
            statement.checkEndless();
            return statement;
        } catch (FilterSyntaxException e) {
            throw new SluiceException(Code.BAD_FILTER, false, e.getMessage(), e.column());
        }
    }

    private static QueueSpec inputOf(Statement statement) {
        Statement.Source source = statement.source();
        return new QueueSpec(true, source.topicPattern(), statement.filter(), source.set(), QueueSettings.DEFAULT);
    }

    /** Null if the topic depends on the row. */
    private static @Nullable String constantTopic(String name, Statement statement) {
        if (statement.into() == null) {
            return StepOutput.defaultTopic(name);
        }
        return statement.into() instanceof Expr.Literal literal ? Kinds.text(literal.value()) : null;
    }

    private static List<String> warnings(Statement statement, @Nullable String topic) {
        List<String> warnings = new ArrayList<>(statement.warnings());
        String pattern = statement.source().topicPattern();
        if (topic != null && !pattern.equals("#") && TopicPattern.parse(pattern).matches(topic)) {
            warnings.add("its rows go to " + topic + ", which its FROM takes, so it may feed itself");
        }
        if (statement.into() instanceof FieldPath path && !statement.keys().contains(path)) {
            warnings.add("INTO takes each row's topic from the field " + Printer.print(path)
                    + "; a fixed topic goes in single quotes");
        }
        return warnings;
    }
}
