package io.sluice.broker.internal.protocol.mqtt;

import io.sluice.client.SluiceException;

/** Ends a connection with one of MQTT's own reason codes. */
final class Violation extends RuntimeException {
    static final int UNSPECIFIED = 0x80;
    static final int MALFORMED = 0x81;
    static final int PROTOCOL_ERROR = 0x82;
    static final int IMPLEMENTATION_SPECIFIC = 0x83;
    static final int UNSUPPORTED_VERSION = 0x84;
    static final int BAD_CLIENT_ID = 0x85;
    static final int BAD_LOGIN = 0x86;
    static final int NOT_AUTHORIZED = 0x87;
    static final int SERVER_UNAVAILABLE = 0x88;
    static final int SHUTTING_DOWN = 0x8B;
    static final int BAD_AUTHENTICATION_METHOD = 0x8C;
    static final int KEEP_ALIVE_TIMEOUT = 0x8D;
    static final int TAKEN_OVER = 0x8E;
    static final int BAD_TOPIC_FILTER = 0x8F;
    static final int BAD_TOPIC = 0x90;
    static final int UNKNOWN_PACKET_ID = 0x92;
    static final int RECEIVE_MAXIMUM_EXCEEDED = 0x93;
    static final int BAD_TOPIC_ALIAS = 0x94;
    static final int TOO_LARGE = 0x95;
    static final int QUOTA_EXCEEDED = 0x97;
    static final int ADMINISTRATIVE_ACTION = 0x98;

    private static final long serialVersionUID = 1L;

    final int code;

    Violation(int code, String reason) {
        super(reason, null, false, false);
        this.code = code;
    }

    static void check(boolean holds, int code, String reason) {
        if (!holds) {
            throw new Violation(code, reason);
        }
    }

    /** The code for a refusal of a publish. Every packet that can refuse something has these three. */
    static int codeOf(SluiceException refusal) {
        return switch (refusal.code()) {
            case FORBIDDEN -> NOT_AUTHORIZED;
            case LIMIT_REACHED, BACKLOG_FULL, STORAGE, SLOW_SUBSCRIBER -> QUOTA_EXCEEDED;
            default -> IMPLEMENTATION_SPECIFIC;
        };
    }

    /** The code for the end of a connection. */
    static int codeOf(SluiceException reason, boolean isConnected) {
        return switch (reason.code()) {
            case UNAUTHENTICATED -> isConnected ? NOT_AUTHORIZED : BAD_LOGIN;
            case TOO_LARGE -> TOO_LARGE;
            case BAD_TOPIC -> BAD_TOPIC;
            case SHUTTING_DOWN -> isConnected ? SHUTTING_DOWN : SERVER_UNAVAILABLE;
            case TIMEOUT -> isConnected ? KEEP_ALIVE_TIMEOUT : UNSPECIFIED;
            default -> codeOf(reason);
        };
    }
}
