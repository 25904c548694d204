"""The exception that the client raises, and its codes."""

from __future__ import annotations

import enum


class Code(enum.Enum):
    """What went wrong. The values from 0 on are those of the native protocol."""

    OTHER = 0
    PROTOCOL_ERROR = 1
    UNSUPPORTED = 2
    TOO_LARGE = 3
    BAD_FILTER = 4
    BAD_TOPIC = 5
    BAD_HEADER = 6
    SLOW_SUBSCRIBER = 7
    TIMEOUT = 8
    SHUTTING_DOWN = 9
    BAD_REQUEST = 10
    CONFLICT = 11
    NOT_FOUND = 12
    LIMIT_REACHED = 13
    BACKLOG_FULL = 14
    STORAGE = 15
    UNAUTHENTICATED = 16
    FORBIDDEN = 17
    DISCONNECTED = -1
    CLOSED = -2

    @classmethod
    def _missing_(cls, value: object) -> Code:
        return cls.OTHER


class SluiceError(Exception):
    """A call that the broker refused or did not answer, or the reason why a connection ended.

    Attributes:
        code: The kind of failure. After TIMEOUT or DISCONNECTED, the call may have taken effect.
        retryable: Whether the same call might succeed later.
        column: Where in a bad filter the fault is, counted from 1.
        line: Which filter of a load is bad, counted from 1.
    """

    def __init__(
        self,
        reason: str,
        code: Code = Code.OTHER,
        retryable: bool = False,
        column: int | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(reason)
        self.code = code
        self.retryable = retryable
        self.column = column
        self.line = line


def copy_of(error: SluiceError, prefix: str = "") -> SluiceError:
    """One failure can reach many callers, and each needs a traceback of its own."""
    return SluiceError(f"{prefix}{error}", error.code, error.retryable, error.column, error.line)
