"""Connects the protocol core to sockets and timers, on an asyncio event loop."""

from __future__ import annotations

import asyncio
import logging
import random
from collections.abc import Callable
from typing import cast

from ._dialer import dial
from ._endpoint import Servers, connection_failure
from ._errors import Code, SluiceError
from ._race import Race
from ._session import Session
from ._values import Notice

log = logging.getLogger("sluice")

# A cluster is soon back, and the pause adds to every failover.
_LAST_LIST_RETRY_SECONDS = 0.5


class Network:
    """Opens connection after connection until the session stops."""

    def __init__(
        self, servers: Servers, hello: bytes, reconnects: bool, on_notice: Callable[[Notice], object] | None
    ) -> None:
        self.session = Session(reconnects, self._wake)
        self._servers = self._order = servers
        self._hello = hello
        self._race: Race | None = None
        self._on_notice = on_notice or self._log
        self._task: asyncio.Task[None] | None = None
        self._connection: _Connection | None = None

    async def run(self) -> None:
        session = self.session
        cause = SluiceError("the client's event loop has stopped", Code.DISCONNECTED)
        self._task = asyncio.current_task()
        try:
            while session.stopped_by is None:
                ending = await self._connect_and_serve()
                with session.lock:
                    seconds = session.on_disconnected(ending)
                self.announce()
                if seconds is not None:
                    seconds = min(seconds, _LAST_LIST_RETRY_SECONDS) if self._servers.is_list else seconds
                    # At random, so that the clients of a restarted broker do not all come back at once.
                    await asyncio.sleep(random.uniform(seconds / 2, seconds))
        except asyncio.CancelledError:
            if session.stopped_by is None:
                raise
        except Exception as error:
            log.exception("the client of %s has failed", self._servers)
            cause = SluiceError(f"the client has failed: {error!r}")
        finally:
            self._task = None
            with session.lock:
                session.stop(cause)

    def announce(self) -> None:
        """Passes the session's notices on, without its lock. Only this thread adds to them."""
        notices, self.session.notices = self.session.notices, []
        for notice in notices:
            try:
                self._on_notice(notice)
            except Exception:
                log.exception("on_notice failed")

    def first_failure(self, cause: SluiceError) -> SluiceError:
        """For any thread. Why the first connection was not made, given what ended the wait for it."""
        race = self._race
        return self._servers.unreachable(cause if race is None or self.session.opened.done else race.causes(cause))

    async def _connect_and_serve(self) -> SluiceError:
        self._race = Race(self._order, asyncio.get_running_loop().time())
        winner = await dial(self._race, self._hello)
        if isinstance(winner, SluiceError):
            return winner
        # When this connection ends, its server is the least likely to lead.
        self._order = self._order.after(winner.server)
        connection = self._connection = _Connection(self.session, self.announce)
        try:
            winner.hand_over(connection)
            return await connection.ended
        finally:
            self._connection = None
            connection.end(SluiceError("the client is closed", Code.CLOSED))

    def _wake(self) -> None:
        if (task := self._task) is not None:
            task.get_loop().call_soon_threadsafe(self._on_wake)

    def _on_wake(self) -> None:
        with self.session.lock:
            has_stopped = self.session.stopped_by is not None
            if self._connection is None or not self._connection.is_open():
                self.session.poll(can_write=False)
        if has_stopped and self._task is not None:
            self._task.cancel()
        elif self._connection is not None:
            self._connection.pump()

    def _log(self, notice: Notice) -> None:
        log.warning("Sluice at %s: %s", self._servers, notice.text)


class _Connection(asyncio.Protocol):
    def __init__(self, session: Session, announce: Callable[[], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self.ended: asyncio.Future[SluiceError] = self._loop.create_future()
        self._session = session
        self._announce = announce
        self._transport: asyncio.Transport | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._can_write = True
        self._is_reading = True

    def is_open(self) -> bool:
        return self._transport is not None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        with self._session.lock:
            self._session.on_connected()

    def data_received(self, data: bytes) -> None:
        was_connected = self._session.is_connected()
        self._run(lambda: self._session.on_input(data))
        if not was_connected and self._session.is_connected():
            self._restart_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self.end(connection_failure(exc))

    def pause_writing(self) -> None:
        self._can_write = False

    def resume_writing(self) -> None:
        self._can_write = True
        self._loop.call_soon(self.pump)

    def pump(self) -> None:
        """Writes what the session has, and reads only while it has room."""
        if (transport := self._transport) is None:
            return
        with self._session.lock:
            output, wants_input = self._session.poll(self._can_write)
        if transport.is_closing():
            return
        if wants_input != self._is_reading:
            self._is_reading = wants_input
            (transport.resume_reading if wants_input else transport.pause_reading)()
        if output:
            transport.write(output)

    def end(self, cause: SluiceError) -> None:
        if not self.ended.done():
            self.ended.set_result(cause)
        if self._timer is not None:
            self._timer.cancel()
        transport, self._transport = self._transport, None
        if transport is not None:
            transport.abort()

    def _run(self, action: Callable[[], None]) -> None:
        if not self.is_open():
            return
        try:
            with self._session.lock:
                action()
        except SluiceError as cause:
            self.end(cause)
        self.pump()
        self._announce()

    def _on_timer(self) -> None:
        self._run(self._session.on_tick)
        self._restart_timer()

    def _restart_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        if self.is_open() and (link := self._session.link) is not None and link.welcome is not None:
            self._timer = self._loop.call_later(link.welcome.heartbeat_ms / 1000, self._on_timer)
