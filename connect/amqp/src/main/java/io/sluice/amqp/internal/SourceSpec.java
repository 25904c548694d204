package io.sluice.amqp.internal;

import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.protocol.DotWildcards;
import io.sluice.broker.internal.protocol.MatchJson;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.syntax.JmsSelector;
import java.util.Map;
import java.util.Set;
import org.apache.qpid.protonj2.engine.Sender;
import org.apache.qpid.protonj2.types.DescribedType;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnsignedLong;
import org.apache.qpid.protonj2.types.messaging.Source;
import org.apache.qpid.protonj2.types.messaging.TerminusDurability;
import org.jspecify.annotations.Nullable;

/**
 * What a link that receives asks for.
 *
 * @param filter its selector, rewritten as a filter
 * @param set the filter set that it reads, or null
 * @param source as the answer to its attach has it
 */
record SourceSpec(Address address, String filter, @Nullable String set, boolean isNoLocal, Source source) {
    private static final String SET = MatchJson.SET_HEADER;

    /** JMS cannot give a link properties, so the address may end with this and the set's name. */
    private static final String SET_SUFFIX = "?" + SET + "=";

    private static final Set<Object> SELECTOR =
            Set.of(UnsignedLong.valueOf(0x468C00000004L), Symbol.valueOf("apache.org:selector-filter:string"));
    private static final Set<Object> NO_LOCAL =
            Set.of(UnsignedLong.valueOf(0x468C00000003L), Symbol.valueOf("apache.org:no-local-filter:list"));

    /** Throws {@link SluiceException}. {@code written} is the address, which a dynamic source has only just got. */
    static SourceSpec of(Sender sender, String written, Temporaries temporaries) {
        Source source = sender.getRemoteSource().copy().setAddress(written);
        Map<Symbol, Object> properties = requireNonNullElse(sender.getRemoteProperties(), Map.of());
        int suffix = written.indexOf(SET_SUFFIX);
        String set = suffix >= 0
                ? written.substring(suffix + SET_SUFFIX.length())
                : properties.get(Symbol.valueOf(SET)) instanceof String name ? name : null;
        Address named = Address.of(suffix >= 0 ? written.substring(0, suffix) : written, source.getCapabilities());
        Address address = named.isTemporary() ? temporaries.get(named.name()) : named.checked();
        String selector = null;
        boolean isNoLocal = false;
        for (Map.Entry<Symbol, Object> each :
                requireNonNullElse(source.getFilter(), Map.<Symbol, Object>of()).entrySet()) {
            Object descriptor = each.getValue() instanceof DescribedType filter ? filter.getDescriptor() : null;
            if (descriptor != null && NO_LOCAL.contains(descriptor)) {
                // JMS defines it only for topics. In a queue, a skipped message would be lost to the other consumers.
                isNoLocal = !address.isQueue();
            } else if (descriptor != null
                    && SELECTOR.contains(descriptor)
                    && selector == null
                    && ((DescribedType) each.getValue()).getDescribed() instanceof String text) {
                selector = text;
            } else {
                // Passing over it would send the client what it has asked not to get.
                throw Errors.unsupported("filter such as '" + each.getKey()
                        + "'; a link takes one apache.org:selector-filter:string, and no-local");
            }
        }
        return new SourceSpec(address, filterOf(requireNonNullElse(selector, "")), set, isNoLocal, source);
    }

    boolean isBrowser() {
        return address.isQueue() && Symbol.valueOf("copy").equals(source.getDistributionMode());
    }

    boolean isDurable() {
        return source.getDurable() != TerminusDurability.NONE;
    }

    boolean isShared() {
        return Address.has(source.getCapabilities(), "shared");
    }

    /** The subscription to its topic, or through its set. */
    SubscriptionSpec subscription(int id, @Nullable Storage storage, QueueOptions options) {
        boolean hasWildcards = DotWildcards.areIn(address.name());
        if (set != null && hasWildcards) {
            throw new SluiceException(
                    Code.BAD_TOPIC, false, "with a filter set, the wildcards are + and #, between slashes");
        }
        SubscriptionSpec spec = new SubscriptionSpec(
                id,
                hasWildcards ? "#" : address.name(),
                filter,
                storage,
                options,
                false,
                hasWildcards ? DotWildcards.testOf(address.name()) : null);
        return set == null ? spec : spec.withSet(set, false);
    }

    private static String filterOf(String selector) {
        try {
            return JmsSelector.toFilter(selector);
        } catch (FilterSyntaxException e) {
            throw new SluiceException(Code.BAD_FILTER, false, String.valueOf(e.getMessage()));
        }
    }
}
