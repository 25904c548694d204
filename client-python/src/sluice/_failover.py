"""Chooses the server of a list for each HTTP request, and repeats a request where that is safe."""

from __future__ import annotations

import contextlib
import queue
import socket
import threading
import time
from collections.abc import Iterable, Mapping
from typing import Any

from ._endpoint import Endpoint, Servers
from ._errors import Code, SluiceError
from ._http import Http, answer_of, json_object
from ._race import STAGGER_SECONDS, Race

# Long enough for an election.
_PATIENCE_SECONDS = 10.0
# A node without a leader holds a new connection for up to 3 seconds.
_PROBE_SECONDS = 5.0
_WATCH_SECONDS = 1.0
# A second DELETE would report that nothing is there.
_IDEMPOTENT_METHODS = ("GET", "PUT", "PATCH")
# A 503, a lost connection, and an answer that was cut short.
_SERVER_FAULTS = (Code.LIMIT_REACHED, Code.DISCONNECTED, Code.PROTOCOL_ERROR)


class Failover:
    """Threads may share it. With one server it repeats nothing.

    A server of a list is probed with GET /cluster, because a paused one still accepts connections,
    and a request that it had swallowed could not be repeated.
    """

    def __init__(self, servers: Servers, timeout: float) -> None:
        self.timeout = timeout
        self._order = servers
        self._probe_seconds = min(timeout / 2, _PROBE_SECONDS)
        connect_seconds = self._probe_seconds if servers.is_list else timeout
        self._servers = {each: Http(each, connect_seconds) for each in servers.endpoints}
        self._working: Endpoint | None = None

    def request(
        self,
        method: str,
        path: str,
        query: Mapping[str, object] | None = None,
        body: bytes | Iterable[bytes] | None = None,
        timeout: float | None = None,
        changes_nothing: bool = False,
    ) -> Any:
        """Returns the JSON of a success. The arguments are those of Http.exchange."""
        timeout = timeout or self.timeout
        if not self._order.is_list:
            return answer_of(*self._servers[self._order.endpoints[0]].exchange(method, path, query, body, timeout))
        is_idempotent = changes_nothing or method in _IDEMPOTENT_METHODS
        is_streamed = body is not None and not isinstance(body, bytes)
        give_up_at, refusals = None, 0
        while True:
            known = self._working if is_idempotent else None
            server = known or self._race()
            if isinstance(server, SluiceError):
                failure, may_repeat = server, server.retryable
            else:
                watch = _Watch(server, self._probe_seconds)
                try:
                    with contextlib.closing(watch):
                        answer = self._servers[server].exchange(method, path, query, body, timeout, watch.start)
                    return answer_of(*answer)
                except SluiceError as error:
                    failure = watch.silence or error
                if failure.code in _SERVER_FAULTS or failure.code is Code.TIMEOUT:
                    self._order, self._working = self._order.after(server), None
                if failure.code not in _SERVER_FAULTS:
                    raise failure
                # A 503 says that nothing was done. If it keeps coming from nodes with a leader, it is a real limit.
                is_refused = failure.code is Code.LIMIT_REACHED
                if watch.has_started and not is_refused and not is_idempotent:
                    raise SluiceError(f"{failure}; the request may have taken effect", failure.code, failure.retryable)
                refusals += is_refused and known is None
                may_repeat = refusals < len(self._servers) and not (is_streamed and watch.has_started)
            give_up_at = give_up_at or time.monotonic() + min(self.timeout, _PATIENCE_SECONDS)
            if not may_repeat or time.monotonic() >= give_up_at:
                raise failure
            if known is None:
                time.sleep(STAGGER_SECONDS)

    def close(self) -> None:
        for each in self._servers.values():
            each.close()

    def _race(self) -> Endpoint | SluiceError:
        known = self._working
        race = Race(self._order if known is None else self._order.starting_with(known), time.monotonic())
        outcomes: queue.SimpleQueue[tuple[Endpoint, SluiceError | None]] = queue.SimpleQueue()

        def probe(server: Endpoint) -> None:
            outcomes.put((server, _probe(server, self._probe_seconds)))

        while True:
            for server in race.take_due(time.monotonic()):
                threading.Thread(target=probe, args=[server], name="sluice-probe", daemon=True).start()
            try:
                server, failure = outcomes.get(timeout=race.seconds_until_due(time.monotonic()))
            except queue.Empty:
                continue
            if failure is None:
                self._working = server
                return server
            if (loss := race.on_failure(server, failure, time.monotonic())) is not None:
                self._working = None
                return loss if loss.code is Code.UNAUTHENTICATED else self._order.unreachable(loss)


class _Watch:
    """Breaks off a request whose server goes silent. A request may rightly take minutes, so only probes can tell."""

    def __init__(self, server: Endpoint, probe_seconds: float) -> None:
        self.has_started = False
        self.silence: SluiceError | None = None
        self._server = server
        self._probe_seconds = probe_seconds
        self._is_over = threading.Event()

    def start(self, connection: socket.socket) -> None:
        self.has_started = True
        threading.Thread(target=self._run, args=[connection], name="sluice-watch", daemon=True).start()

    def close(self) -> None:
        self._is_over.set()

    def _run(self, connection: socket.socket) -> None:
        while not self._is_over.wait(_WATCH_SECONDS):
            deadline = time.monotonic() + self._probe_seconds
            has_failed = _probe(self._server, self._probe_seconds) is not None
            if has_failed and time.monotonic() >= deadline and not self._is_over.is_set():
                self.silence = SluiceError(f"{self._server} has stopped answering", Code.DISCONNECTED, retryable=True)
                # Past TLS, whose state belongs to the thread that is reading.
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)
                return


def _probe(server: Endpoint, seconds: float) -> SluiceError | None:
    """None if the server can take a request: it is a node that has a leader, or a single broker, which answers 404."""
    try:
        with contextlib.closing(Http(server, seconds)) as http:
            status, content = http.exchange("GET", "/cluster", None, None, seconds)
        if (status == 404 and json_object(content)) or answer_of(status, content).get("leader"):
            return None
    except SluiceError as error:
        return SluiceError(str(error).removeprefix(f"cannot connect to {server}: "), error.code, error.retryable)
    except Exception as error:
        # Its thread's caller waits for an outcome, whatever goes wrong.
        return SluiceError(repr(error))
    return SluiceError("it has no leader", Code.DISCONNECTED, retryable=True)
