"""Runs a race of handshakes on sockets.

The losers have sent only HELLO, and a broker lets connections share a producer id, so they do no harm.
"""

from __future__ import annotations

import asyncio
from typing import cast

from . import _wire
from ._endpoint import Endpoint, connection_failure, network_failure
from ._errors import Code, SluiceError
from ._link import Link
from ._race import Race

_HANDSHAKE_SECONDS = 10.0


class Handshake(asyncio.Protocol):
    """One attempt, up to its WELCOME. It keeps what it has read for the protocol that takes its socket over."""

    def __init__(self, server: Endpoint, hello: bytes) -> None:
        self.server = server
        self._hello = hello
        self._link = Link()
        self._received = bytearray()
        self._transport: asyncio.Transport | None = None
        self._lost: SluiceError | None = None
        self._outcome: asyncio.Future[_wire.Welcome | SluiceError] = asyncio.get_running_loop().create_future()

    async def run(self) -> _wire.Welcome | SluiceError:
        server = self.server
        opening = asyncio.get_running_loop().create_connection(lambda: self, server.host, server.port, ssl=server.tls)
        silence = f"no answer within {_HANDSHAKE_SECONDS:g} s"
        try:
            await asyncio.wait_for(opening, _HANDSHAKE_SECONDS)
            silence = "no answer to the handshake; is it a Sluice broker?"
            return await asyncio.wait_for(self._outcome, _HANDSHAKE_SECONDS)
        except asyncio.TimeoutError:
            return SluiceError(silence, Code.TIMEOUT, retryable=True)
        except (OSError, UnicodeError) as error:
            return network_failure(error)

    def hand_over(self, protocol: asyncio.Protocol) -> None:
        """The protocol hears all that has happened, from the connection's start."""
        transport = cast(asyncio.Transport, self._transport)
        if self._lost is None:
            transport.set_protocol(protocol)
        protocol.connection_made(transport)
        protocol.data_received(bytes(self._received))
        if self._lost is not None:
            protocol.connection_lost(self._lost)

    def abort(self) -> None:
        self._outcome.cancel()
        if self._transport is not None:
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if self._outcome.done():
            self._transport.abort()
        else:
            self._transport.write(self._hello)

    def data_received(self, data: bytes) -> None:
        self._received += data
        if self._outcome.done():
            return
        try:
            if (first := next(self._link.frames(data), None)) is not None:
                kind, reader = first
                self._outcome.set_result(reader.failure() if kind == _wire.CLOSE else _wire.read_welcome(reader))
        except SluiceError as cause:
            self._outcome.set_result(cause)

    def connection_lost(self, exc: Exception | None) -> None:
        self._lost = connection_failure(exc)
        if not self._outcome.done():
            self._outcome.set_result(self._lost)


async def dial(race: Race, hello: bytes) -> Handshake | SluiceError:
    """Returns the winner, or why the race was lost. The race's times are the event loop's."""
    now = asyncio.get_running_loop().time
    attempts: dict[asyncio.Task[_wire.Welcome | SluiceError], Handshake] = {}
    try:
        while True:
            for server in race.take_due(now()):
                handshake = Handshake(server, hello)
                attempts[asyncio.create_task(handshake.run())] = handshake
            seconds = race.seconds_until_due(now())
            if not attempts:
                await asyncio.sleep(seconds or 0)
                continue
            done, _ = await asyncio.wait(attempts, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                outcome, handshake = task.result(), attempts.pop(task)
                if isinstance(outcome, SluiceError):
                    handshake.abort()
                    if (loss := race.on_failure(handshake.server, outcome, now())) is not None:
                        return loss
                elif not outcome.is_relayed or race.settles_for_relay(handshake.server, now()):
                    return handshake
                else:
                    handshake.abort()
    finally:
        for task, handshake in attempts.items():
            task.cancel()
            handshake.abort()
