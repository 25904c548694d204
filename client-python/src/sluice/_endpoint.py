"""Where a broker is, and how to get in."""

from __future__ import annotations

import os
import re
import ssl
from dataclasses import dataclass, field
from typing import TypeAlias

from ._errors import Code, SluiceError

Tls: TypeAlias = bool | str | os.PathLike[str] | ssl.SSLContext

_DEFAULT_PORT = 7373
_ADDRESS = re.compile(r"(?:\[([^\]\s]+)\]|([^:/@\s]+))(?::([0-9]{1,5}))?")


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int
    tls: ssl.SSLContext | None = None
    # A user and a secret. With a token, the user is empty.
    login: tuple[str, str] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, address: str | None, user: str | None, password: str | None, token: str | None, tls: Tls) -> Endpoint:
        if address is None:
            address = os.environ.get("SLUICE_SERVER") or "127.0.0.1"
        parts = _ADDRESS.fullmatch(address)
        port = int(parts[3] or _DEFAULT_PORT) if parts else 0
        if not parts or not 0 < port < 65_536:
            raise ValueError(f"{address!r} is not a broker's address; write HOST:PORT, like 127.0.0.1:7373")
        return cls(parts[1] or parts[2], port, _context(tls), _login(user, password, token))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _login(user: str | None, password: str | None, token: str | None) -> tuple[str, str] | None:
    if user is None and password is None:
        # A token that was read from a file ends with a line break.
        return None if token is None else ("", token.strip())
    if user is None or password is None or token is not None:
        raise ValueError("give a user with a password, or only a token")
    return user, password


def _context(tls: Tls) -> ssl.SSLContext | None:
    if isinstance(tls, ssl.SSLContext):
        return tls
    if isinstance(tls, bool):
        return ssl.create_default_context() if tls else None
    try:
        return ssl.create_default_context(cafile=os.fspath(tls))
    except OSError as error:
        raise ValueError(f"cannot read certificates from {os.fspath(tls)!r}: {error}") from error


def network_failure(error: BaseException) -> SluiceError:
    if isinstance(error, ssl.SSLCertVerificationError):
        return SluiceError(f"TLS failed: {error.verify_message}", Code.DISCONNECTED)
    if isinstance(error, ssl.SSLError):
        return SluiceError(f"TLS failed: {error.reason or error}", Code.DISCONNECTED, retryable=True)
    if isinstance(error, ConnectionRefusedError):
        return SluiceError("connection refused; is the broker running?", Code.DISCONNECTED, retryable=True)
    return SluiceError(str(error) or "the connection was lost", Code.DISCONNECTED, retryable=True)
