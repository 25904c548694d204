package io.sluice.broker.internal.protocol;

import io.sluice.core.internal.syntax.Printer;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** ActiveMQ's and Artemis's wildcards, which stand between dots: * for one part, and > or # for any number. */
public final class DotWildcards {
    private DotWildcards() {}

    public static boolean areIn(String name) {
        return !name.equals("#") && Stream.of(name.split("\\.", -1)).anyMatch(DotWildcards::isWildcard);
    }

    /** A filter that tests the topic. */
    public static String testOf(String name) {
        List<String> parts = List.of(name.split("\\.", -1));
        StringBuilder regex = new StringBuilder("(?s)^");
        for (int i = 0; i < parts.size(); i++) {
            String dot = i == 0 ? "" : "\\.";
            regex.append(
                    switch (parts.get(i)) {
                        case "*" -> dot + "[^.]*";
                        case ">", "#" -> "(" + dot + ".*)?";
                        default -> dot + parts.get(i).replaceAll("\\p{Punct}", "\\\\$0");
                    });
        }
        String start = parts.stream().takeWhile(part -> !isWildcard(part)).collect(Collectors.joining("."));
        return "$topic LIKE " + Printer.quote(start.replaceAll("[%_!]", "!$0") + "%") + " ESCAPE '!' AND $topic REGEXP "
                + Printer.quote(regex + "$");
    }

    private static boolean isWildcard(String part) {
        return part.equals("*") || part.equals(">") || part.equals("#");
    }
}
