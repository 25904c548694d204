package io.sluice.broker.internal.protocol.http;

import io.netty.buffer.ByteBuf;

/** Takes a request's body as it comes in. What it throws is the request's error. */
interface Body {
    /** The piece is short, and is only lent. */
    void append(ByteBuf piece);

    void finish();

    /** The request has failed, or its connection has gone. */
    default void abort() {}

    /** The memory that it holds now. */
    long heldBytes();
}
