"""JSON requests to one server, over connections that are kept open."""

from __future__ import annotations

import base64
import contextlib
import http.client
import json
import os
import selectors
import socket
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from urllib.parse import quote, urlencode

from ._endpoint import Endpoint, network_failure
from ._errors import Code, SluiceError, copy_of

_MAX_IDLE_CONNECTIONS = 16

_CODES = {
    400: Code.BAD_REQUEST,
    401: Code.UNAUTHENTICATED,
    403: Code.FORBIDDEN,
    404: Code.NOT_FOUND,
    405: Code.UNSUPPORTED,
    408: Code.TIMEOUT,
    409: Code.CONFLICT,
    413: Code.TOO_LARGE,
    503: Code.LIMIT_REACHED,
    507: Code.STORAGE,
}


def path_of(*segments: str | int) -> str:
    if "" in segments:
        raise ValueError("a name or an id cannot be empty")
    return "".join("/" + quote(str(each) if isinstance(each, int) else each, safe="") for each in segments)


class Http:
    """Threads may share it, and a forked process opens connections of its own."""

    def __init__(self, endpoint: Endpoint, connect_seconds: float) -> None:
        self._connect_seconds = connect_seconds
        self._endpoint = endpoint
        self._idle: list[http.client.HTTPConnection] = []
        self._lock = threading.Lock()
        self._pid = os.getpid()

    def exchange(
        self,
        method: str,
        path: str,
        query: Mapping[str, object] | None,
        body: bytes | Iterable[bytes] | None,
        timeout: float,
        before_sending: Callable[[socket.socket], None] | None = None,
    ) -> tuple[int, bytes]:
        """Returns the answer's status and content.

        It streams a body that is an iterable of JSON Lines. If that raises, the broker sees the request cut short.
        """
        parameters = urlencode(
            {key: value for key, value in (query or {}).items() if value is not None}, quote_via=quote
        )
        connection = self._take()
        try:
            self._connect(connection)
            connection.sock.settimeout(timeout)
            if before_sending is not None:
                before_sending(connection.sock)
            self._start(connection, method, f"{path}?{parameters}" if parameters else path, body)
            if body is not None and not isinstance(body, bytes):
                self._stream(connection, body)
            status, content = self._finish(connection)
        except BaseException:
            connection.close()
            raise
        self._keep(connection)
        return status, content

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _connect(self, connection: http.client.HTTPConnection) -> None:
        if connection.sock is None:
            try:
                connection.connect()
            except (OSError, UnicodeError) as error:
                raise copy_of(network_failure(error), f"cannot connect to {self._endpoint}: ") from None

    def _start(
        self, connection: http.client.HTTPConnection, method: str, target: str, body: bytes | Iterable[bytes] | None
    ) -> None:
        connection.putrequest(method, target)
        # No web page can send this header, so the broker need not know the name that it was reached by.
        connection.putheader("Sec-Sluice-Client", "python")
        if self._endpoint.login is not None:
            connection.putheader("Authorization", _authorization(*self._endpoint.login))
        if isinstance(body, bytes):
            connection.putheader("Content-Type", "application/json")
            connection.putheader("Content-Length", str(len(body)))
        elif body is not None:
            connection.putheader("Content-Type", "application/x-ndjson")
            connection.putheader("Transfer-Encoding", "chunked")
        # A broker that refuses a request stops reading it, and its answer says why.
        with contextlib.suppress(OSError):
            connection.endheaders(body if isinstance(body, bytes) else None)

    def _stream(self, connection: http.client.HTTPConnection, chunks: Iterable[bytes]) -> None:
        for chunk in chunks:
            if not _try_sending(connection, b"%x\r\n%b\r\n" % (len(chunk), chunk)):
                return
        _try_sending(connection, b"0\r\n\r\n")

    def _finish(self, connection: http.client.HTTPConnection) -> tuple[int, bytes]:
        try:
            response = connection.getresponse()
            content = response.read()
        except TimeoutError:
            raise SluiceError("no answer from the broker in time", Code.TIMEOUT, retryable=True) from None
        except OSError as error:
            raise copy_of(network_failure(error), f"lost the connection to {self._endpoint}: ") from None
        except http.client.HTTPException as error:
            reason = f"the answer from {self._endpoint} is cut short or is not HTTP: {error!r:.100}"
            raise SluiceError(reason, Code.PROTOCOL_ERROR) from None
        if response.status >= 300:
            connection.close()
        return response.status, content

    def _take(self) -> http.client.HTTPConnection:
        if self._pid != os.getpid():
            self._pid, self._lock = os.getpid(), threading.Lock()
            self.close()
        with self._lock:
            while self._idle:
                connection = self._idle.pop()
                if not _is_closed_by_broker(connection):
                    return connection
                connection.close()
        host, port, tls = self._endpoint.host, self._endpoint.port, self._endpoint.tls
        if tls is None:
            return http.client.HTTPConnection(host, port, timeout=self._connect_seconds)
        return http.client.HTTPSConnection(host, port, timeout=self._connect_seconds, context=tls)

    def _keep(self, connection: http.client.HTTPConnection) -> None:
        with self._lock:
            if connection.sock is not None and len(self._idle) < _MAX_IDLE_CONNECTIONS:
                self._idle.append(connection)
                return
        connection.close()


def _try_sending(connection: http.client.HTTPConnection, data: bytes) -> bool:
    try:
        connection.send(data)
    except OSError:
        return False
    return True


def _is_closed_by_broker(connection: http.client.HTTPConnection) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(connection.sock, selectors.EVENT_READ)
        return bool(selector.select(timeout=0))


def _authorization(user: str, secret: str) -> str:
    # The broker takes a token as the password of an empty name, and Base64 keeps any secret out of header errors.
    return "Basic " + base64.b64encode(f"{user}:{secret}".encode()).decode()


def json_object(content: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(content)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def answer_of(status: int, content: bytes) -> Any:
    answer = json_object(content) if content else {}
    if 200 <= status < 300 and answer is not None:
        return answer
    error = answer or {}
    code = Code.BAD_FILTER if error.get("column") else _CODES.get(status, Code.OTHER)
    reason = error.get("error") or f"an answer with the status {status} that is not the broker's"
    raise SluiceError(reason, code, status in (408, 502, 503, 504, 507), error.get("column"), error.get("line"))
