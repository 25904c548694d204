"""A subscription as its user sees it."""

from __future__ import annotations

import inspect
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from types import TracebackType
from typing import TypeAlias

from . import _wire
from ._errors import Code, SluiceError, copy_of
from ._signal import Outcome
from ._stream import Stream
from ._values import Event, Message
from ._waits import Waits

Results: TypeAlias = Event | Iterable[Event] | None

log = logging.getLogger("sluice")

CLOSE_SECONDS = 5.0


def encode_results(results: Results) -> list[bytes]:
    if results is None:
        return []
    # A dict or a text is a body that lacks its Event, and not many results.
    is_many = isinstance(results, Iterable) and not isinstance(results, (dict, str, bytes))
    events: list[object] = [*results] if is_many and isinstance(results, Iterable) else [results]
    encoded = []
    for event in events:
        if not isinstance(event, Event):
            raise TypeError(f"a result is a sluice.Event, not {type(event).__name__}")
        encoded.append(_wire.event(event.topic, event.body, event.headers, event.row))
    return encoded


class AsyncSubscription:
    """An iterator over the messages of a subscription, and a context manager that closes it.

    Iteration stops when it is closed, or when a replay reaches its end. It raises SluiceError if
    the broker ends the subscription, or if the client has lost its connection for good.
    """

    def __init__(self, waits: Waits, stream: Stream) -> None:
        self._waits = waits
        self._session = waits.session
        self._stream = stream

    async def receive(self, timeout: float | None = None) -> Message:
        """Returns the next message.

        Raises:
            TimeoutError: None came within that many seconds.
            SluiceError: The subscription has ended. The code is CLOSED if it ended well.
        """
        message = await self._next(timeout)
        if message is not None:
            return message
        if self._stream.has_ended:
            raise SluiceError("the subscription has ended", Code.CLOSED)
        raise TimeoutError(f"no message came within {timeout:g} s")

    async def replace(self, where: str) -> None:
        """Changes the filter in one step. If the broker refuses the new one, the old one stays."""
        if self._stream.spec.replay_flag or self._stream.spec.needs_sets_and_queues:
            raise ValueError("a replay, a joined queue or a subscription to a set cannot change its filter")
        await self._waits.room()
        with self._session.lock:
            if self._stream.has_ended:
                raise SluiceError("the subscription has ended", Code.CLOSED)
            request = self._session.replace(self._stream, where)
        await self._waits.success(request)

    async def map(
        self,
        function: Callable[[Message], Results | Awaitable[Results]],
        *,
        count: int | None = None,
        idle: float | None = None,
    ) -> None:
        """Calls `function` with each message of a queue, and publishes the Events that it returns or yields.

        A message's acknowledgement and its results are one commit, so a crash neither loses nor
        repeats results. If the function raises an Exception, or the results are refused, that is
        logged and the message is given back.

        Returns when the subscription is closed, after `count` messages, or when none has come for
        `idle` seconds.
        """
        if not self._stream.spec.is_queue:
            raise ValueError("map needs a queue: use join, or subscribe with durable or group")
        with self._session.lock:
            self._session.check_steps()
        taken = 0
        while (count is None or taken < count) and (message := await self._next(idle)) is not None:
            taken += 1
            try:
                results = function(message)
                encoded = encode_results(await results if inspect.isawaitable(results) else results)
                await self._commit(message, encoded)
            except Exception:
                log.exception("giving back the event at offset %s of %r", message.offset, message.topic)
                message.nack()
            await self._waits.runtime.let_network_run()
        for step in self._steps():
            await self._waits.done(step)

    async def close(self) -> None:
        """Ends the subscription once the broker has its acknowledgements, or after 5 seconds.

        A queue stays on the broker, and takes back what was not acknowledged without counting a try.
        """
        deadline = time.monotonic() + CLOSE_SECONDS
        try:
            for step in self._steps():
                await self._waits.is_done_by(step, deadline)
        finally:
            with self._session.lock:
                request = self._session.unsubscribe(self._stream)
        if request is not None:
            await self._waits.is_done_by(request, deadline)

    async def _commit(self, message: Message, results: list[bytes]) -> None:
        """Does not wait for the answer, so that the steps of a window share their syncs."""
        await self._waits.room()
        with self._session.lock:
            # Otherwise the function has settled the message itself, or its queue delivers it again.
            if message._settler is self._stream.settler and not (message._settled and not results):
                self._session.step(message, results, is_awaited=False)

    def _steps(self) -> list[Outcome]:
        with self._session.lock:
            return [step for step in self._session.steps if step.message._settler is self._stream.settler]

    async def _next(self, timeout: float | None) -> Message | None:
        """None at the end, or after the timeout."""
        session, stream = self._session, self._stream
        deadline = None if timeout is None else time.monotonic() + timeout
        while (message := stream.take()) is None:
            await self._waits.runtime.let_network_run()
            with session.lock:
                session.refill(stream)
                if stream.ready:
                    continue
                if stream.has_ended:
                    if stream.error is not None:
                        raise copy_of(stream.error)
                    return None
                session.receivers += 1
                session.adjust_reading()
            try:
                if not await self._waits.until(stream, lambda: stream.has_messages() or stream.has_ended, deadline):
                    return None
            finally:
                with session.lock:
                    session.receivers -= 1
        return message

    def __aiter__(self) -> AsyncSubscription:
        return self

    async def __anext__(self) -> Message:
        message = self._stream.take() or await self._next(None)
        if message is None:
            raise StopAsyncIteration
        return message

    async def __aenter__(self) -> AsyncSubscription:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if isinstance(error, Exception):
            self._stream.give_back_latest()
        await self.close()
