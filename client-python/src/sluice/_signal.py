"""How the protocol core tells callers, whether threads or tasks, that what they wait for may have happened."""

from __future__ import annotations

from collections.abc import Callable

from ._errors import SluiceError


class Signal:
    def __init__(self) -> None:
        self.waiters: set[Callable[[], None]] = set()

    def fire(self) -> None:
        while self.waiters:
            self.waiters.pop()()


class Outcome(Signal):
    """Ends once, well or with an error."""

    def __init__(self) -> None:
        super().__init__()
        self.done = False
        self.error: SluiceError | None = None

    def finish(self, error: SluiceError | None = None) -> None:
        if not self.done:
            self.error = error
            self.done = True
            self.fire()
