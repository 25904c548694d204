"""What callers have asked for, from the call until the broker's answer."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Iterable

from . import _wire
from ._errors import SluiceError
from ._signal import Outcome, Signal
from ._stream import Stream
from ._values import Message

_MAX_QUEUED_BYTES = 1 << 20
_BATCH_BYTES = 64 << 10
# A PUBLISH frame's type and sequence number.
_PUBLISH_OVERHEAD = 10
# The objects of a request or a step.
_ITEM_BYTES = 512


class Outgoing(Outcome):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        # Its place among all calls, by which the next connection sends the unanswered ones in order.
        self.order = 0


class Batch(Outgoing):
    """Consecutive events, which travel in one PUBLISH. The broker drops those that it gets twice."""

    def __init__(self, first_sequence: int) -> None:
        super().__init__(0)
        self.first_sequence = first_sequence
        self.events: list[bytes] = []
        # By sequence number: the events whose callers wait for the answer, each with its refusal if it got one.
        self.awaited: dict[int, SluiceError | None] = {}

    @property
    def last_sequence(self) -> int:
        return self.first_sequence + len(self.events) - 1

    def frame(self) -> bytes:
        return _wire.frame(_wire.PUBLISH, _wire.number(self.first_sequence), *self.events)


class Request(Outgoing):
    """What the broker confirms or rejects. One that is about a stream has it, and a SUBSCRIBE also its filter."""

    def __init__(self, request_id: int, frame: bytes, stream: Stream | None = None, where: str = "") -> None:
        super().__init__(len(frame) + _ITEM_BYTES)
        self.id = request_id
        self.frame = frame
        self.stream = stream
        self.where = where
        self.is_restoring = False


class Step(Outgoing):
    """An acknowledgement with results. Only the connection that brought the message can carry it."""

    def __init__(self, step_id: int, frame: bytes, message: Message, is_awaited: bool) -> None:
        super().__init__(len(frame) + _ITEM_BYTES)
        self.id = step_id
        self.frame = frame
        self.message = message
        self.is_awaited = is_awaited


class SendQueue(Signal):
    """What has not been sent, in the order of the calls. It fires when it has room again."""

    def __init__(self) -> None:
        super().__init__()
        self.is_full = False
        # Batches are settled in order, so a flush waits only for this one.
        self.last_batch = Batch(1)
        self.last_batch.finish()
        self._items: deque[Outgoing] = deque()
        self._size = 0
        self._orders = itertools.count()
        self._has_open_batch = False

    def add_event(self, event: bytes, max_frame_bytes: int) -> Batch:
        """Adds to the last batch while that waits, so batches grow only as far as the network lags."""
        batch = self.last_batch
        size = len(event)
        total = batch.size + size + _PUBLISH_OVERHEAD
        if (
            not self._has_open_batch
            or total > _BATCH_BYTES
            or total > max_frame_bytes
            or len(batch.events) == _wire.MAX_EVENTS_PER_FRAME
        ):
            batch = self.last_batch = Batch(batch.last_sequence + 1)
            self.add(batch)
            self._has_open_batch = True
        batch.size += size
        self._size += size
        batch.events.append(event)
        if self._size >= _MAX_QUEUED_BYTES:
            self.is_full = True
        return batch

    def add(self, item: Outgoing) -> None:
        item.order = next(self._orders)
        self._has_open_batch = False
        self._items.append(item)
        self._resize(item.size)

    def add_first(self, items: Iterable[Outgoing]) -> None:
        for item in reversed(list(items)):
            self._items.appendleft(item)
            self._resize(item.size)

    def poll(self, has_credit: bool) -> Outgoing | None:
        if not self._items or (isinstance(self._items[0], Batch) and not has_credit):
            return None
        item = self._items.popleft()
        if item is self.last_batch:
            self._has_open_batch = False
        self._resize(-item.size)
        return item

    def remove_if(self, test: Callable[[Outgoing], bool]) -> list[Outgoing]:
        removed = [item for item in self._items if test(item)]
        self._items = deque(item for item in self._items if not test(item))
        self._has_open_batch = False
        self._resize(-sum(item.size for item in removed))
        return removed

    def _resize(self, change: int) -> None:
        self._size += change
        if self._size >= _MAX_QUEUED_BYTES:
            self.is_full = True
        elif self.is_full and self._size < _MAX_QUEUED_BYTES // 2:
            self.is_full = False
            self.fire()
