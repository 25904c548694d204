"""The encodings and the frame types of the native protocol."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from ._errors import Code, SluiceError

MAGIC = b"\xf5SLC"
VERSION = 1

HELLO = 1
WELCOME = 2
PUBLISH = 3
ACK = 4
REFUSED = 5
SUBSCRIBE = 6
UNSUBSCRIBE = 7
CONFIRMED = 8
REJECTED = 9
DELIVER = 10
HEARTBEAT = 11
CLOSE = 12
STORED = 13
SETTLE = 14
MISSED = 15
ENDED = 16
DELETE = 17
MATCHED = 18
COMPLETED = 19
STEP = 20
STEPPED = 21
BOUNDED = 22

# The flags of an event, the flags of a stored event's delivery, and the outcomes in a SETTLE.
ROW, HAS_HEADERS = 1, 2
REDELIVERED, IN_HISTORY, LAST_VALUE = 1, 2, 4
ACCEPTED, GIVEN_BACK, IN_PROGRESS = 0, 1, 2

LENGTH_BYTES = 4
MAX_EVENTS_PER_FRAME = 4096
MAX_HEADERS = 1024
MAX_TOPIC_BYTES = 65_535
MAX_ID = 2**31 - 1

_ONE_BYTE = [bytes([value]) for value in range(0x80)]
_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
_from_json = json.JSONDecoder().raw_decode


def number(value: int) -> bytes:
    if 0 <= value < 0x80:
        return _ONE_BYTE[value]
    if not 0 <= value < 2**63:
        raise ValueError(f"{value} is not between 0 and 2**63 - 1")
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)
    return bytes(out)


def sized(value: bytes) -> bytes:
    return number(len(value)) + value


def text(value: str) -> bytes:
    return sized(value.encode())


def option(key: int, value: bytes = b"") -> bytes:
    return number(key) + sized(value)


def frame(kind: int, *fields: bytes) -> bytes:
    content = b"".join(fields)
    return (len(content) + 1).to_bytes(LENGTH_BYTES, "big") + _ONE_BYTE[kind] + content


def json_bytes(value: object) -> bytes:
    return _to_json(value).encode()


def json_value(data: bytes) -> Any:
    """As `json.loads`, which on a small body spends half its time looking for an encoding and for blanks."""
    try:
        source = data.decode()
        value, end = _from_json(source)
        if end == len(source):
            return value
    except ValueError:
        pass
    return json.loads(data)


def body_bytes(body: object) -> bytes:
    """Bytes and text go as they are, and anything else as JSON."""
    if isinstance(body, bytes):
        return body
    if isinstance(body, str):
        return body.encode()
    return bytes(body) if isinstance(body, (bytearray, memoryview)) else _to_json(body).encode()


def event(topic: str, body: object, headers: Mapping[str, str] | None, row: bool) -> bytes:
    content = body_bytes(body)
    if not headers:
        return _event_start(topic, ROW if row else 0) + number(len(content)) + content
    if len(headers) > MAX_HEADERS:
        reason = f"the event has {len(headers)} headers; the limit is {MAX_HEADERS}"
        raise SluiceError(reason, Code.BAD_HEADER)
    fields = [_event_start(topic, HAS_HEADERS | (ROW if row else 0)), number(len(headers))]
    for name, value in headers.items():
        if not isinstance(name, str) or not isinstance(value, str):
            raise TypeError(f"a header's name and value are str, unlike {name!r}: {value!r}")
        fields += text(name), text(value)
    return b"".join([*fields, number(len(content)), content])


@functools.lru_cache(maxsize=256)
def _event_start(topic: str, flags: int) -> bytes:
    if not isinstance(topic, str):
        raise TypeError(f"a topic is a str, not {type(topic).__name__}")
    encoded = topic.encode()
    if not 0 < len(encoded) <= MAX_TOPIC_BYTES or any(each in topic for each in "+#\0"):
        reason = f"a topic has 1 to {MAX_TOPIC_BYTES} bytes and no +, # or NUL, unlike {topic[:100]!r}"
        raise SluiceError(reason, Code.BAD_TOPIC)
    return number(flags) + sized(encoded)


def malformed(problem: str) -> SluiceError:
    return SluiceError(f"the broker sent a malformed frame: {problem}", Code.PROTOCOL_ERROR)


class Reader:
    """Reads the fields of one frame, and raises SluiceError if they are malformed."""

    __slots__ = ("at", "data", "end")

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0
        self.end = len(data)

    def has_more(self) -> bool:
        return self.at < self.end

    def number(self) -> int:
        at = self.at
        try:
            byte = self.data[at]
            if byte < 0x80:
                self.at = at + 1
                return byte
            value, shift = byte & 0x7F, 7
            while byte >= 0x80:
                if shift > 56:
                    raise malformed("a number is too long")
                at += 1
                byte = self.data[at]
                value |= (byte & 0x7F) << shift
                shift += 7
        except IndexError:
            raise malformed("it ends within a field") from None
        self.at = at + 1
        return value

    def sized(self) -> bytes:
        end = self.number() + self.at
        if end > self.end:
            raise malformed("it ends within a field")
        value = self.data[self.at : end]
        self.at = end
        return value

    def text(self) -> str:
        return self.sized().decode("utf-8", "replace")

    def failure(self) -> SluiceError:
        code, retryable, column = self.number(), self.number(), self.number()
        return SluiceError(self.text(), Code(code), retryable == 1, column or None)

    def options(self) -> dict[int, bytes]:
        found = {}
        while self.has_more():
            key = self.number()
            found[key] = self.sized()
        return found


def hello(heartbeat_ms: int, producer: bytes, when_slow: str | None, login: tuple[str, str] | None) -> bytes:
    """Also asks for the store's epoch (6), and whether the broker has sets and managed queues (8)."""
    options = [option(2, producer), option(6), option(8)]
    if when_slow is not None:
        options.append(option(3, when_slow.encode()))
    if login is not None:
        options.append(option(4, text(login[0]) + text(login[1])))
    return MAGIC + frame(HELLO, number(VERSION), number(VERSION), number(heartbeat_ms), *options)


class Welcome(NamedTuple):
    heartbeat_ms: int
    max_frame_bytes: int
    max_event_bytes: int
    credit: int
    epoch: int
    has_sets_and_queues: bool
    # Whether the connection goes through a follower of a cluster.
    is_relayed: bool


def read_welcome(reader: Reader) -> Welcome:
    version, heartbeat_ms, max_frame, max_event, _max_filter, credit = (reader.number() for _ in range(6))
    options = reader.options()
    if version != VERSION or any(key % 2 for key in options):
        raise SluiceError("the broker asks for a version or an option that this client lacks", Code.UNSUPPORTED)
    epoch = Reader(options[2]).number() if 2 in options else 0
    return Welcome(heartbeat_ms, max_frame, max_event, credit, epoch, 4 in options, 6 in options)
