package io.sluice.rules;

import org.jspecify.annotations.Nullable;

/**
 * What a rule gives.
 *
 * @param json an object with the columns or, for {@code SELECT *}, the event's body
 * @param topic what INTO gave; null without INTO, or if it gave no text
 */
public record Row(String json, @Nullable String topic) {}
