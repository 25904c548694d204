package io.sluice.client.internal;

import io.sluice.client.SluiceException;

/** The peer has broken the protocol, and the connection cannot go on. */
public final class MalformedFrameException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final SluiceException.Code code;

    public MalformedFrameException(String reason) {
        this(SluiceException.Code.PROTOCOL_ERROR, reason);
    }

    public MalformedFrameException(SluiceException.Code code, String reason) {
        super(reason, null, false, false);
        this.code = code;
    }

    public SluiceException toFailure() {
        return new SluiceException(code, false, String.valueOf(getMessage()));
    }
}
