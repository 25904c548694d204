package io.sluice.broker.internal.session;

import io.netty.channel.Channel;
import io.netty.util.AttributeKey;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** Where a client is: at the other end of its socket, unless a proxy has said otherwise. */
public final class ClientAddress {
    private static final AttributeKey<InetSocketAddress> PROXIED = AttributeKey.valueOf(ClientAddress.class, "proxied");

    private ClientAddress() {}

    public static void set(Channel channel, InetSocketAddress client) {
        channel.attr(PROXIED).set(client);
    }

    /** Null for a channel that is no network socket. */
    public static @Nullable InetAddress hostOf(Channel channel) {
        return of(channel) instanceof InetSocketAddress socket ? socket.getAddress() : null;
    }

    /** As {@code HOST:PORT}. */
    public static String format(Channel channel) {
        return String.valueOf(of(channel)).replace("/", "");
    }

    static @Nullable SocketAddress of(Channel channel) {
        return channel.hasAttr(PROXIED) ? channel.attr(PROXIED).get() : channel.remoteAddress();
    }
}
