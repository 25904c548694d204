package io.sluice.client;

/** A call that the broker refused or did not answer, or the reason why a connection ended. */
public final class SluiceException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** What went wrong. Later releases may add codes. */
    public enum Code {
        /** A cause that this client has no code for. */
        OTHER,
        PROTOCOL_ERROR,
        UNSUPPORTED,
        TOO_LARGE,
        BAD_FILTER,
        BAD_TOPIC,
        BAD_HEADER,
        /** The broker ended the connection because its events were not read fast enough. */
        SLOW_SUBSCRIBER,
        /** No answer came in time. The call may still take effect. */
        TIMEOUT,
        SHUTTING_DOWN,
        /** A name or an option is not valid. */
        BAD_REQUEST,
        /** The name is in use in another way, or another connection has taken the subscription over. */
        CONFLICT,
        /** There is no such queue, filter set or filter, or no history for the pattern. */
        NOT_FOUND,
        /** The broker has as many connections, subscriptions or unindexable filters as it allows, or no memory to spare. */
        LIMIT_REACHED,
        /** The event matched a durable subscription or a group that has no room for it, and went to nobody. */
        BACKLOG_FULL,
        /** The broker cannot write to its data folder, as when the disk is full. */
        STORAGE,
        /** The broker wants a user and a password, or a token, and got none that is right. */
        UNAUTHENTICATED,
        /** The user has no right to do that. */
        FORBIDDEN,
        /** The broker could not be reached, or the connection was lost. An unanswered publish may have taken effect. */
        DISCONNECTED,
        /** The client is closed, or the calling thread was interrupted. */
        CLOSED
    }

    private final Code code;
    private final boolean retryable;
    private final int column;
    private final long line;

    public SluiceException(Code code, boolean retryable, String message) {
        this(code, retryable, message, 0);
    }

    public SluiceException(Code code, boolean retryable, String message, int column) {
        this(code, retryable, message, column, 0);
    }

    public SluiceException(Code code, boolean retryable, String message, int column, long line) {
        super(message);
        this.code = code;
        this.retryable = retryable;
        this.column = column;
        this.line = line;
    }

    public Code code() {
        return code;
    }

    /** Whether the same call might succeed later. */
    public boolean isRetryable() {
        return retryable;
    }

    /** For {@link Code#BAD_FILTER}, where in the filter the fault is, in code points counted from 1; otherwise 0. */
    public int column() {
        return column;
    }

    /** For a load of filters that was refused because of one of them, its place in the load, from 1; otherwise 0. */
    public long line() {
        return line;
    }
}
