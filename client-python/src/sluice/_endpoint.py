"""Where a broker is, and how to get in."""

from __future__ import annotations

import os
import re
import ssl
from dataclasses import dataclass, field
from typing import TypeAlias

from ._errors import Code, SluiceError, copy_of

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

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Servers:
    """One broker, or a cluster's nodes, in the order in which to try them."""

    endpoints: tuple[Endpoint, ...]

    @classmethod
    def of(cls, address: str | None, user: str | None, password: str | None, token: str | None, tls: Tls) -> Servers:
        if address is None:
            address = os.environ.get("SLUICE_SERVER") or "127.0.0.1"
        if not isinstance(address, str):
            raise TypeError(f"an address is a str, with commas between servers, not {type(address).__name__}")
        items = [each.strip() for each in address.split(",")] if "," in address else [address]
        if len(items) > 1 and "" in items:
            raise ValueError(f"the list of servers {address!r} has an empty item; write HOST:PORT,HOST:PORT")
        places = dict.fromkeys(map(_host_and_port, items))
        context, login = _context(tls), _login(user, password, token)
        return cls(tuple(Endpoint(host, port, context, login) for host, port in places))

    @property
    def is_list(self) -> bool:
        return len(self.endpoints) > 1

    def starting_with(self, server: Endpoint) -> Servers:
        return self._rotated(self.endpoints.index(server))

    def after(self, server: Endpoint) -> Servers:
        """The same servers, ending with this one."""
        return self._rotated(self.endpoints.index(server) + 1)

    def unreachable(self, cause: SluiceError) -> SluiceError:
        """What a caller is told when no server has let it in."""
        return copy_of(cause, f"cannot connect to {'any server' if self.is_list else self}: ")

    def _rotated(self, start: int) -> Servers:
        return Servers(self.endpoints[start:] + self.endpoints[:start])

    def __str__(self) -> str:
        return ",".join(map(str, self.endpoints))


def _host_and_port(address: str) -> tuple[str, int]:
    parts = _ADDRESS.fullmatch(address)
    port = int(parts[3] or _DEFAULT_PORT) if parts else 0
    if parts and 0 < port < 65_536:
        return parts[1] or parts[2], port
    hint = ""
    if "://" in address:
        hint = ", with no scheme"
    elif re.fullmatch(r"[^\[\s]*:\S*:\S*", address):
        hint = ", with an IPv6 address in brackets"
    raise ValueError(f"{address!r} is not a broker's address; write HOST:PORT, like 127.0.0.1:7373{hint}")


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


def connection_failure(error: Exception | None) -> SluiceError:
    """For the argument of a protocol's `connection_lost`."""
    return network_failure(error or ConnectionError("the connection was closed by the other side"))


def network_failure(error: BaseException) -> SluiceError:
    if isinstance(error, ssl.SSLCertVerificationError):
        return SluiceError(f"TLS failed: {error.verify_message}", Code.DISCONNECTED)
    if isinstance(error, ssl.SSLError):
        return SluiceError(f"TLS failed: {error.reason or error}", Code.DISCONNECTED, retryable=True)
    if isinstance(error, ConnectionRefusedError):
        return SluiceError("connection refused; is the broker running?", Code.DISCONNECTED, retryable=True)
    return SluiceError(str(error) or "the connection was lost", Code.DISCONNECTED, retryable=True)
