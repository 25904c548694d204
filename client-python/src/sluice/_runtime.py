"""The two ways to wait, which are all that the blocking client and the asyncio one differ in.

Every call is written once, as a coroutine. In `Tasks` a wait suspends it. In `Threads` a wait
blocks, so the coroutine runs to its end in one go on its caller's thread.
"""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Protocol, TypeAlias

# What wakes a waiter, and what makes it wait for that, for at most some seconds.
Waiter: TypeAlias = tuple[Callable[[], None], Callable[[float | None], Awaitable[None]]]


class Runtime(Protocol):
    def start(self, network: Callable[[], Coroutine[Any, Any, None]]) -> None: ...

    def new_waiter(self) -> Waiter: ...

    async def let_network_run(self) -> None: ...

    async def join(self) -> None: ...


class Tasks:
    """The network is a task on the caller's event loop."""

    def __init__(self) -> None:
        self._task: asyncio.Task[None] | None = None

    def start(self, network: Callable[[], Coroutine[Any, Any, None]]) -> None:
        if self._task is None:
            self._task = asyncio.create_task(network(), name="sluice-network")

    def new_waiter(self) -> Waiter:
        loop = asyncio.get_running_loop()
        woken = loop.create_future()

        def wake() -> None:
            if not woken.done():
                woken.set_result(None)

        async def wait(seconds: float | None) -> None:
            timer = None if seconds is None else loop.call_later(seconds, wake)
            try:
                await woken
            finally:
                if timer is not None:
                    timer.cancel()

        return wake, wait

    async def let_network_run(self) -> None:
        await asyncio.sleep(0)

    async def join(self) -> None:
        if self._task is not None:
            await asyncio.wait([self._task])


class Threads:
    """The network has a thread and an event loop of its own, so heart-beats go on while callers work."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None

    def start(self, network: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._thread = threading.Thread(target=lambda: asyncio.run(network()), name="sluice-network", daemon=True)
        self._thread.start()

    def new_waiter(self) -> Waiter:
        if threading.current_thread() is self._thread:
            raise RuntimeError("on_notice runs on the client's network thread, and so must not wait for the broker")
        woken = threading.Lock()
        woken.acquire()

        async def wait(seconds: float | None) -> None:
            woken.acquire(timeout=-1 if seconds is None else min(seconds, threading.TIMEOUT_MAX))

        return woken.release, wait

    async def let_network_run(self) -> None:
        pass

    async def join(self) -> None:
        if self._thread is not None and threading.current_thread() is not self._thread:
            # A look-up of the host's name cannot be interrupted, and is not worth waiting for.
            self._thread.join(timeout=1)
