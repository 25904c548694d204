"""Waiting for the protocol core, in either runtime."""

from __future__ import annotations

import time
from collections.abc import Callable

from ._errors import Code, SluiceError, copy_of
from ._runtime import Runtime
from ._session import Session
from ._signal import Outcome, Signal


class Waits:
    def __init__(self, session: Session, runtime: Runtime, timeout: float) -> None:
        self.session = session
        self.runtime = runtime
        self.timeout = timeout

    async def until(self, signal: Signal, is_ready: Callable[[], bool], deadline: float | None) -> bool:
        """Returns False if `time.monotonic()` reaches the deadline first."""
        while True:
            with self.session.lock:
                if is_ready():
                    return True
                seconds = None if deadline is None else deadline - time.monotonic()
                if seconds is not None and seconds <= 0:
                    return False
                wake, wait = self.runtime.new_waiter()
                signal.waiters.add(wake)
            try:
                await wait(seconds)
            finally:
                with self.session.lock:
                    signal.waiters.discard(wake)

    async def is_done_by(self, outcome: Outcome, deadline: float) -> bool:
        return await self.until(outcome, lambda: outcome.done, deadline)

    async def done(self, outcome: Outcome) -> None:
        if not await self.is_done_by(outcome, time.monotonic() + self.timeout):
            raise self._timed_out()

    async def success(self, outcome: Outcome) -> None:
        await self.done(outcome)
        if outcome.error is not None:
            raise copy_of(outcome.error)

    async def room(self) -> None:
        queue = self.session.queue
        if not await self.until(queue, lambda: not queue.is_full, time.monotonic() + self.timeout):
            raise self._timed_out()

    def _timed_out(self) -> SluiceError:
        reason = f"no answer from the broker within {self.timeout:g} s"
        if not self.session.is_connected():
            reason += "; the client is not connected"
        elif self.session.is_backlogged():
            reason += "; it is behind messages that nobody takes, so read or close every subscription"
        return SluiceError(reason, Code.TIMEOUT, retryable=True)
