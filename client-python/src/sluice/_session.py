"""The protocol core: a client's state across its connections, with no sockets, clocks or waiting."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

from . import _wire
from ._errors import Code, SluiceError, copy_of
from ._inbound import Inbound
from ._link import Link
from ._outbound import Batch, Outgoing, Request, SendQueue, Step
from ._signal import Outcome
from ._spec import Spec
from ._stream import Stream
from ._values import Message, Notice

# Beyond this backlog of messages the client stops reading, which pushes back on the broker.
_MAX_BACKLOG_BYTES = 2 << 20
# What a caller waits for comes behind the messages sent before it, so then the client reads further.
_MAX_AWAITING_BACKLOG_BYTES = 64 << 20

_FIRST_RETRY_SECONDS = 0.05
_LAST_RETRY_SECONDS = 2.0


class _Attachment:
    """A stream's place in its queue on one connection. Once that is over, its messages settle nothing."""

    def __init__(self, session: Session, link: Link, stream: Stream) -> None:
        self.session = session
        self.link = link
        self.stream = stream

    def is_current(self) -> bool:
        return self.stream.settler is self

    def settle(self, message: Message, outcome: int) -> None:
        with self.session.lock:
            self.session.settle(message, outcome)


class Session:
    """Whoever calls it holds `lock`. It calls `wake` when the network has something to do."""

    def __init__(self, reconnects: bool, wake: Callable[[], None]) -> None:
        self.lock = threading.Lock()
        self.queue = SendQueue()
        self.inbound = Inbound()
        self.link: Link | None = None
        self.opened = Outcome()
        self.stopped_by: SluiceError | None = None
        self.notices: list[Notice] = []
        # The callers that wait for a message of a stream that has none.
        self.receivers = 0
        self.steps: set[Step] = set()
        self._reconnects = reconnects
        self._wake = wake
        self._is_awake = False
        self._is_reading = True
        self._limits = _wire.Welcome(0, 0, 0, 0, 0, False, False)
        self._unreported: SluiceError | None = None
        self._restoring = 0
        self._next_step_id = 0
        self._retry_seconds = _FIRST_RETRY_SECONDS

    # The callers' side

    def is_connected(self) -> bool:
        return self.link is not None and self.link.welcome is not None

    def check_open(self) -> None:
        if self.stopped_by is not None:
            raise copy_of(self.stopped_by)
        if not self.opened.done:
            raise RuntimeError("the client has not connected; use `async with`, or await connect()")

    def publish(self, event: bytes) -> Batch:
        limits = self._limits
        if self.stopped_by is not None or len(event) > limits.max_event_bytes:
            self.check_open()
            raise _too_large("the event", len(event), limits.max_event_bytes)
        batch = self.queue.add_event(event, limits.max_frame_bytes)
        if not self._is_awake:
            self._wake_network()
        return batch

    def take_failure(self) -> SluiceError | None:
        """The first failure, since the last call, of an event that no caller waited for."""
        failure, self._unreported = self._unreported, None
        return failure

    def subscribe(self, spec: Spec, where: str) -> tuple[Stream, Request]:
        self.check_open()
        if spec.needs_sets_and_queues:
            self._require_sets_and_queues("filter sets, join and until")
        stream = self.inbound.open(spec)
        try:
            return stream, self.replace(stream, where)
        except BaseException:
            self.inbound.end(stream)
            raise

    def replace(self, stream: Stream, where: str) -> Request:
        return self._enqueue(Request(stream.id, stream.spec.frame(stream.id, where, stream.last_seen), stream, where))

    def unsubscribe(self, stream: Stream) -> Request | None:
        """Drops the stream's messages. Returns None if there is nothing to tell the broker."""
        was_open = not stream.has_ended
        self.inbound.end(stream)
        self.inbound.size -= stream.clear()
        self.adjust_reading()
        if not was_open:
            return None
        if self.is_connected():
            frame = _wire.frame(_wire.UNSUBSCRIBE, _wire.number(stream.id))
            return self._enqueue(Request(stream.id, frame, stream))
        self._drop_obsolete()
        return None

    def delete(self, name: str) -> Request:
        frame = _wire.frame(_wire.DELETE, _wire.number(_wire.MAX_ID), _wire.text(name))
        return self._enqueue(Request(_wire.MAX_ID, frame))

    def settle(self, message: Message, outcome: int) -> None:
        attachment = message._settler
        if isinstance(attachment, _Attachment) and attachment.is_current() and not message._settled:
            if outcome == _wire.IN_PROGRESS:
                self._require_sets_and_queues("extend")
            message._settled = outcome != _wire.IN_PROGRESS
            attachment.link.settle(attachment.stream.id, message.offset or 0, outcome)
            self._wake_network()

    def step(self, message: Message, results: Sequence[bytes], is_awaited: bool) -> Step:
        """If the broker refuses a step that is not awaited, its message is given back."""
        attachment = message._settler
        if not isinstance(attachment, _Attachment) or attachment.session is not self:
            raise ValueError("the message did not come from a queue through this client")
        self.check_steps()
        if message._settled:
            raise SluiceError("the message has been settled", Code.CONFLICT)
        if not attachment.is_current():
            reason = "the message's connection or subscription has ended, so its queue delivers it again"
            raise SluiceError(reason, Code.DISCONNECTED)
        if len(results) > _wire.MAX_EVENTS_PER_FRAME:
            reason = f"there are {len(results)} results; the limit is {_wire.MAX_EVENTS_PER_FRAME}"
            raise SluiceError(reason, Code.TOO_LARGE)
        step_id = self._next_step_id = (self._next_step_id + 1) % _wire.MAX_ID
        ids = map(_wire.number, (step_id, attachment.stream.id, message.offset or 0))
        step = Step(step_id, _wire.frame(_wire.STEP, *ids, *results), message, is_awaited)
        self._check_size("the frame of results", step.frame)
        message._settled = True
        self.steps.add(step)
        self.queue.add(step)
        self._wake_network()
        return step

    def check_steps(self) -> None:
        self.check_open()
        self._require_sets_and_queues("ack_and_publish and map")

    def refill(self, stream: Stream) -> None:
        self.inbound.size -= stream.refill()
        self.adjust_reading()

    def adjust_reading(self) -> None:
        if not self._is_reading and self._has_room():
            self._wake_network()

    def is_backlogged(self) -> bool:
        return self.inbound.size >= _MAX_AWAITING_BACKLOG_BYTES

    def stop(self, cause: SluiceError) -> None:
        """Fails whatever is unanswered, and refuses all later calls."""
        if self.stopped_by is not None:
            return
        self._wake_network()
        self.stopped_by = cause
        self.opened.finish(cause)
        unanswered = self.link.unanswered() if self.link is not None else []
        self.link = None
        for stream in list(self.inbound.streams.values()):
            self.inbound.end(stream, None if cause.code is Code.CLOSED else cause)
        for item in unanswered + self.queue.remove_if(lambda _: True):
            self._fail(item, cause)

    # The network's side

    def on_connected(self) -> None:
        self.link = Link()

    def on_input(self, data: bytes) -> None:
        """Raises the reason if the connection must end."""
        if (link := self.link) is not None:
            for kind, reader in link.frames(data):
                self._on_frame(link, kind, reader)

    def on_tick(self) -> None:
        """For every heart-beat interval. Raises the reason if the connection must end."""
        if self.link is not None:
            self.link.tick(self._is_reading)

    def poll(self, can_write: bool) -> tuple[bytes, bool]:
        """Returns what to write, and whether to go on reading."""
        self._is_awake = False
        output = self.link.output(self.queue) if self.link is not None and can_write else b""
        self._is_reading = not self.is_connected() or self._has_room()
        return output, self._is_reading

    def on_disconnected(self, cause: SluiceError) -> float | None:
        """Returns the longest time to wait before connecting again, or None if the client has stopped."""
        if self.is_connected():
            self.notices.append(Notice("disconnected", f"lost the connection: {cause}", cause))
        if not self._reconnects or not self.opened.done or cause.code is Code.UNAUTHENTICATED:
            self.stop(cause)
        if self.stopped_by is not None:
            return None
        unanswered = self.link.unanswered() if self.link is not None else []
        self.link = None
        self._restoring = 0
        for stream in self.inbound.streams.values():
            self.inbound.detach(stream)
        if not cause.retryable:
            # The same events would only end the next connection too.
            for batch in unanswered:
                if isinstance(batch, Batch):
                    self._fail(batch, cause)
        self.queue.add_first(item for item in unanswered if not item.done)
        for step in self.queue.remove_if(lambda item: isinstance(item, Step)):
            self._fail(step, SluiceError(f"lost the connection: {cause}", Code.DISCONNECTED))
        self._drop_obsolete()
        seconds, self._retry_seconds = self._retry_seconds, min(_LAST_RETRY_SECONDS, 2 * self._retry_seconds)
        return seconds

    def _on_frame(self, link: Link, kind: int, reader: _wire.Reader) -> None:
        if kind in (_wire.DELIVER, _wire.STORED, _wire.MATCHED):
            self.inbound.deliver(kind, reader, self._limits.epoch)
        elif kind == _wire.ACK:
            link.on_ack(reader.number(), reader.number())
        elif kind == _wire.REFUSED:
            sequence = reader.number()
            self._on_refused(link.batch_of(sequence), sequence, reader.failure())
        elif kind in (_wire.CONFIRMED, _wire.REJECTED):
            request_id, rejection = reader.number(), reader.failure() if kind == _wire.REJECTED else None
            self._on_answer(link, link.take_request(request_id), rejection)
        elif kind == _wire.STEPPED:
            step_id, refusal = reader.number(), reader.failure() if reader.has_more() else None
            self._on_stepped(link.take_step(step_id), refusal)
        elif kind in (_wire.ENDED, _wire.COMPLETED):
            if (stream := self.inbound.streams.get(reader.number())) is not None:
                self.inbound.end(stream, reader.failure() if kind == _wire.ENDED else None)
        elif kind == _wire.BOUNDED:
            if (stream := self.inbound.streams.get(reader.number())) is not None:
                stream.limit = reader.number()
        elif kind == _wire.MISSED:
            self.notices.append(_gap(reader.number()))
        elif kind == _wire.WELCOME:
            self._on_welcome(link, _wire.read_welcome(reader))
        elif kind == _wire.CLOSE:
            raise reader.failure()
        elif kind != _wire.HEARTBEAT:
            raise _wire.malformed(f"the type {kind} is unknown")

    def _on_welcome(self, link: Link, welcome: _wire.Welcome) -> None:
        link.on_welcome(welcome)
        self._limits = welcome
        if not self.opened.done:
            self.opened.finish()
            return
        requests = []
        for stream in self.inbound.streams.values():
            if stream.where is not None:
                frame = stream.spec.frame(stream.id, stream.where, stream.last_seen, stream.limit)
                requests.append(Request(stream.id, frame, stream, stream.where))
                requests[-1].is_restoring = True
        self.queue.add_first(requests)
        self._restoring = len(requests)
        self._announce_if_restored()

    def _on_refused(self, batch: Batch, sequence: int, refusal: SluiceError) -> None:
        if sequence in batch.awaited:
            batch.awaited[sequence] = refusal
        elif self._unreported is None:
            self._unreported = refusal

    def _on_answer(self, link: Link, request: Request, rejection: SluiceError | None) -> None:
        stream = request.stream
        if stream is not None and not stream.has_ended:
            if rejection is None:
                stream.where = request.where
                if stream.spec.is_queue and stream.settler is None:
                    stream.settler = _Attachment(self, link, stream)
            elif request.is_restoring or stream.where is None:
                self.inbound.end(stream, rejection)
        request.finish(rejection)
        if request.is_restoring:
            self._restoring -= 1
            self._announce_if_restored()

    def _on_stepped(self, step: Step, refusal: SluiceError | None) -> None:
        if refusal is not None and refusal.code is not Code.CONFLICT:
            step.message._settled = False
            if not step.is_awaited:
                text = f"gave back the event at offset {step.message.offset}, whose results were refused: {refusal}"
                self.notices.append(Notice("results_refused", text, refusal))
                self.settle(step.message, _wire.GIVEN_BACK)
        self.steps.discard(step)
        step.finish(refusal)

    def _drop_obsolete(self) -> None:
        """The next connection makes its own restoring requests, and need not hear of streams that have ended."""

        def is_obsolete(item: Outgoing) -> bool:
            if not isinstance(item, Request) or item.stream is None:
                return False
            return item.is_restoring or item.stream.has_ended

        for request in self.queue.remove_if(is_obsolete):
            request.finish()

    def _announce_if_restored(self) -> None:
        if self._restoring == 0:
            self._retry_seconds = _FIRST_RETRY_SECONDS
            self.notices.append(Notice("reconnected", "connected again"))

    def _enqueue(self, request: Request) -> Request:
        self.check_open()
        self._check_size("the request", request.frame)
        self.queue.add(request)
        self._wake_network()
        return request

    def _fail(self, item: Outgoing, cause: SluiceError) -> None:
        if isinstance(item, Batch) and len(item.awaited) < len(item.events) and self._unreported is None:
            self._unreported = cause
        if isinstance(item, Step):
            self.steps.discard(item)
        item.finish(cause)

    def _has_room(self) -> bool:
        is_awaiting = self.receivers > 0 or (self.link is not None and self.link.awaits_answer())
        return self.inbound.size < (_MAX_AWAITING_BACKLOG_BYTES if is_awaiting else _MAX_BACKLOG_BYTES)

    def _wake_network(self) -> None:
        if not self._is_awake and self.stopped_by is None:
            self._is_awake = True
            self._wake()

    def _check_size(self, what: str, frame: bytes) -> None:
        if (size := len(frame) - _wire.LENGTH_BYTES) > self._limits.max_frame_bytes:
            raise _too_large(what, size, self._limits.max_frame_bytes)

    def _require_sets_and_queues(self, what: str) -> None:
        if not self._limits.has_sets_and_queues:
            raise SluiceError(f"this broker is too old for {what}", Code.UNSUPPORTED)


def _too_large(what: str, size: int, limit: int) -> SluiceError:
    return SluiceError(f"{what} has {size} bytes; the broker's limit is {limit} (max-frame)", Code.TOO_LARGE)


def _gap(count: int) -> Notice:
    if count == 0:
        return Notice("history_gap", "a replay skipped expired events, or the broker's data was restored")
    return Notice("missed", f"the broker dropped {count} events, because they were read too slowly", count=count)
