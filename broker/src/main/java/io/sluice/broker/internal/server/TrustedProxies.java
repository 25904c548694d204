package io.sluice.broker.internal.server;

import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.stream.Stream;

/** The addresses whose connections may start with a header of the PROXY protocol. */
public record TrustedProxies(List<IpSubnetFilterRule> networks) {
    public static final TrustedProxies NONE = new TrustedProxies(List.of());

    /** With one more address or network. Throws {@link IllegalArgumentException} for anything else, such as a name. */
    public TrustedProxies with(String written) {
        String[] parts = written.split("/", 2);
        InetAddress address = NetUtil.createInetAddressFromIpAddressString(parts[0]);
        int bits = address == null ? 0 : Byte.SIZE * address.getAddress().length;
        int prefix = parts.length == 1 ? bits : parts[1].matches("[0-9]{1,3}") ? Integer.parseInt(parts[1]) : -1;
        if (address == null || prefix < 0 || prefix > bits) {
            throw new IllegalArgumentException(
                    "a proxy is an address like 10.0.0.7, or a network like 10.0.0.0/24; not '" + written + "'");
        }
        return new TrustedProxies(Stream.concat(
                        networks.stream(), Stream.of(new IpSubnetFilterRule(address, prefix, IpFilterRuleType.ACCEPT)))
                .toList());
    }

    boolean includes(SocketAddress peer) {
        return peer instanceof InetSocketAddress socket
                && networks.stream().anyMatch(network -> network.matches(socket));
    }
}
