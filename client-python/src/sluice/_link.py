"""The state of one connection, from its WELCOME to its end."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from . import _wire
from ._errors import Code, SluiceError
from ._outbound import Batch, Outgoing, Request, SendQueue, Step

_MISSED_HEARTBEATS = 3
_MAX_HANDSHAKE_BYTES = 16 << 10
# A delivery carries an event and all that it matched, so it can exceed any publish.
_MAX_FRAME_BYTES = 1 << 30
# With at most 15 bytes each, these fit the smallest frame limit that a broker can have.
_SETTLEMENTS_PER_FRAME = 64


class Link:
    """Cuts input into frames, spends credit, keeps the heart-beat, and pairs answers with what was sent."""

    def __init__(self) -> None:
        self.welcome: _wire.Welcome | None = None
        self._input = bytearray()
        self._control = b""
        self._settlements: list[bytes] = []
        self._credit = 0
        self._silent_intervals = 0
        self._batches: deque[Batch] = deque()
        self._requests: deque[Request] = deque()
        self._steps: dict[int, Step] = {}

    def frames(self, data: bytes) -> Iterator[tuple[int, _wire.Reader]]:
        """Yields the type and the fields of each frame that `data` completes."""
        self._silent_intervals = 0
        buffer = self._input
        buffer += data
        while len(buffer) >= _wire.LENGTH_BYTES:
            length = int.from_bytes(buffer[: _wire.LENGTH_BYTES], "big")
            if self.welcome is None and not 0 < length <= _MAX_HANDSHAKE_BYTES:
                raise SluiceError("what answers there is not a Sluice broker, or wants TLS", Code.PROTOCOL_ERROR)
            if not 0 < length <= _MAX_FRAME_BYTES:
                raise _wire.malformed(f"its length is {length}")
            end = _wire.LENGTH_BYTES + length
            if len(buffer) < end:
                return
            kind, fields = buffer[_wire.LENGTH_BYTES], bytes(buffer[_wire.LENGTH_BYTES + 1 : end])
            del buffer[:end]
            if kind != _wire.CLOSE and (kind == _wire.WELCOME) != (self.welcome is None):
                raise _wire.malformed("WELCOME must come first, and only once")
            yield kind, _wire.Reader(fields)

    def on_welcome(self, welcome: _wire.Welcome) -> None:
        self.welcome = welcome
        self._credit = welcome.credit

    def tick(self, is_reading: bool) -> None:
        # While the client is not reading, silence proves nothing.
        self._silent_intervals += is_reading
        if self._silent_intervals > _MISSED_HEARTBEATS:
            raise SluiceError(f"the broker has missed {_MISSED_HEARTBEATS} heart-beats", Code.TIMEOUT, retryable=True)
        self._control = _wire.frame(_wire.HEARTBEAT)

    def settle(self, subscription_id: int, offset: int, outcome: int) -> None:
        self._settlements.append(_wire.number(subscription_id) + _wire.number(offset) + _wire.number(outcome))

    def output(self, queue: SendQueue) -> bytes:
        """All that may be sent now. Settlements go first, so that a publish without credit cannot delay them."""
        frames, self._control = [self._control], b""
        for at in range(0, len(self._settlements), _SETTLEMENTS_PER_FRAME):
            frames.append(_wire.frame(_wire.SETTLE, *self._settlements[at : at + _SETTLEMENTS_PER_FRAME]))
        self._settlements.clear()
        while self.welcome is not None and (item := queue.poll(self._credit > 0)) is not None:
            if isinstance(item, Batch):
                frames.append(item.frame())
                self._credit -= len(frames[-1]) - _wire.LENGTH_BYTES
                self._batches.append(item)
            elif isinstance(item, Request):
                frames.append(item.frame)
                self._requests.append(item)
            elif isinstance(item, Step):
                frames.append(item.frame)
                self._steps[item.id] = item
        return b"".join(frames)

    def on_ack(self, sequence: int, credit: int) -> None:
        self._credit += credit
        while self._batches and self._batches[0].last_sequence <= sequence:
            self._batches.popleft().finish()

    def batch_of(self, sequence: int) -> Batch:
        for batch in self._batches:
            if batch.first_sequence <= sequence <= batch.last_sequence:
                return batch
        raise _wire.malformed("it refuses an event that is not in flight")

    def take_request(self, request_id: int) -> Request:
        if not self._requests or self._requests[0].id != request_id:
            raise _wire.malformed("it answers no request")
        return self._requests.popleft()

    def take_step(self, step_id: int) -> Step:
        if step_id not in self._steps:
            raise _wire.malformed("it answers no step")
        return self._steps.pop(step_id)

    def awaits_answer(self) -> bool:
        return bool(self._batches or self._requests or self._steps)

    def unanswered(self) -> list[Outgoing]:
        return sorted([*self._batches, *self._requests, *self._steps.values()], key=lambda item: item.order)
