"""A client's subscriptions, and the decoding of deliveries into them."""

from __future__ import annotations

from . import _wire
from ._errors import SluiceError
from ._spec import Spec
from ._stream import Stream
from ._values import NO_ENTRIES, Message

# What the objects of a message, and of one of its headers or matches, take beyond their bytes on the wire.
_MESSAGE_BYTES = 200
_ENTRY_BYTES = 120


class Inbound:
    def __init__(self) -> None:
        self.streams: dict[int, Stream] = {}
        # The memory of the messages that wait in streams.
        self.size = 0
        self._next_id = 0

    def open(self, spec: Spec) -> Stream:
        """Takes a new id each time, so that nothing meant for an ended subscription can reach another."""
        stream = Stream(self._next_id, spec)
        self._next_id = (self._next_id + 1) % _wire.MAX_ID
        self.streams[stream.id] = stream
        return stream

    def end(self, stream: Stream, error: SluiceError | None = None) -> None:
        """The messages that have arrived can still be taken, unless they needed an acknowledgement."""
        if not stream.has_ended:
            del self.streams[stream.id]
            self.detach(stream)
            stream.error = error
            stream.has_ended = True
            stream.fire()

    def detach(self, stream: Stream) -> None:
        """Drops a queue's messages that nobody has taken, since the broker delivers them again."""
        if stream.spec.is_queue:
            stream.settler = None
            self.size -= stream.clear()

    def deliver(self, kind: int, reader: _wire.Reader, epoch: int) -> None:
        """Takes a DELIVER, STORED or MATCHED frame."""
        number, sized, text, streams = reader.number, reader.sized, reader.text, self.streams
        is_stored, has_matches = kind != _wire.DELIVER, kind == _wire.MATCHED
        offset = flags = 0
        matches = NO_ENTRIES
        raw_topic, topic = b"", ""
        while (start := reader.at) < reader.end:
            entries = 0
            if is_stored:
                offset, flags = number(), number()
            if has_matches:
                ids = [number()]
                matches = {text(): sized() for _ in range(number())}
                entries = len(matches)
            else:
                count = number()
                ids = [number()] if count == 1 else [number() for _ in range(count)]
            event_flags = number()
            if (raw := sized()) != raw_topic:
                raw_topic, topic = raw, raw.decode("utf-8", "replace")
            headers = NO_ENTRIES
            if event_flags & _wire.HAS_HEADERS:
                headers = {text(): text() for _ in range(number())}
                entries += len(headers)
            body = sized()

            size = reader.at - start + _MESSAGE_BYTES + _ENTRY_BYTES * entries
            row, redelivered = event_flags & _wire.ROW != 0, flags & _wire.REDELIVERED != 0
            for each in ids:
                stream = streams.get(each)
                if stream is None:
                    continue
                if flags & stream.spec.replay_flag:
                    stream.last_seen = offset, epoch
                message = Message(topic, body, headers, row, offset or None, redelivered, matches, stream.settler)
                stream.add(message, size)
                self.size += size
                # The subscriptions that an event matched share its bytes.
                size = _MESSAGE_BYTES
