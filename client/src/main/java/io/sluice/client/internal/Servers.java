package io.sluice.client.internal;

import io.sluice.client.SluiceException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The address of one broker, or those of a cluster's nodes, in the order in which to try them. */
public record Servers(List<Address> addresses) {
    public Servers {
        addresses = List.copyOf(addresses);
    }

    /** Takes addresses with commas between them, and throws {@link IllegalArgumentException} for anything else. */
    public static Servers parse(String text) {
        if (!text.contains(",")) {
            return new Servers(List.of(Address.parse(text)));
        }
        List<String> items = Stream.of(text.split(",", -1)).map(String::strip).toList();
        if (items.contains("")) {
            throw new IllegalArgumentException(
                    "the list of servers '" + text + "' has an empty item; write HOST:PORT,HOST:PORT");
        }
        return new Servers(items.stream().map(Address::parse).distinct().toList());
    }

    public boolean isList() {
        return addresses.size() > 1;
    }

    public Address first() {
        return addresses.get(0);
    }

    /** The same servers, starting with this one. */
    public Servers from(Address server) {
        return startingAt(addresses.indexOf(server));
    }

    /** The same servers, ending with this one. */
    public Servers after(Address server) {
        return startingAt(addresses.indexOf(server) + 1);
    }

    /** What a caller is told when no server has let it in. */
    public SluiceException unreachable(SluiceException cause) {
        return new SluiceException(
                cause.code(),
                cause.isRetryable(),
                "cannot connect to " + (isList() ? "any server" : first()) + ": " + cause.getMessage());
    }

    private Servers startingAt(int index) {
        List<Address> rotated = new ArrayList<>(addresses);
        Collections.rotate(rotated, -index);
        return new Servers(rotated);
    }

    @Override
    public String toString() {
        return addresses.stream().map(Address::toString).collect(Collectors.joining(","));
    }
}
