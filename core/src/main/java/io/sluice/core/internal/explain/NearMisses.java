package io.sluice.core.internal.explain;

import io.sluice.core.internal.syntax.Printer;
import io.sluice.core.internal.value.Texts;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Looks among a field's first distinct texts for one that a person would take for a filter's constant. For any thread. */
final class NearMisses {
    private static final int MAX_CONSTANTS = 1000;
    private static final int MAX_LOOKS = 100_000;
    private static final int MAX_DISTINCT = 10_000;
    private static final int MAX_LENGTH = 200;

    private final Set<String> constants = ConcurrentHashMap.newKeySet();
    private final Map<String, String> byLooseForm = new HashMap<>();
    private final Set<String> seen = new HashSet<>();
    private boolean expectsAccents;
    private int looks;
    private volatile boolean isLooking;
    private @Nullable String found;

    void expect(String constant) {
        if (constants.size() <= MAX_CONSTANTS && constants.add(constant)) {
            synchronized (this) {
                byLooseForm.put(loosen(constant), constant);
                // With only some of the constants, a value that equals another would be taken for a miss.
                isLooking = constants.size() <= MAX_CONSTANTS;
            }
        }
    }

    synchronized void expectAccents() {
        expectsAccents = true;
        isLooking = constants.size() <= MAX_CONSTANTS;
    }

    boolean isLooking() {
        return isLooking;
    }

    synchronized void see(String text, Supplier<String> place) {
        if (isLooking && text.length() <= MAX_LENGTH && !constants.contains(text) && seen.add(text)) {
            String twin = byLooseForm.get(loosen(text));
            if (twin != null) {
                found = "is " + Printer.quote(text) + " " + place.get() + ", which differs from the filter's "
                        + Printer.quote(twin) + " only in case, spaces, punctuation or the form of its letters";
            } else if (expectsAccents && !Normalizer.isNormalized(text, Normalizer.Form.NFC)) {
                found = "has accents as separate characters " + place.get()
                        + ", which the filter's accented letters do not match";
            }
        }
        isLooking &= found == null && ++looks < MAX_LOOKS && seen.size() < MAX_DISTINCT;
    }

    /** What follows the field's name in a sentence, or null. */
    synchronized @Nullable String found() {
        return found;
    }

    private static String loosen(String text) {
        String plain = Texts.fold(Normalizer.normalize(text, Normalizer.Form.NFKC))
                .replace('’', '\'')
                .replace('‘', '\'')
                .replace('“', '"')
                .replace('”', '"')
                .replace('–', '-')
                .replace('—', '-')
                .trim();
        return plain.endsWith(".") ? plain.substring(0, plain.length() - 1) : plain;
    }
}
