"""What a client sends and receives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal, Protocol

from . import _wire
from ._errors import SluiceError

NO_ENTRIES: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True, slots=True)
class Event:
    """A result to publish. A body of bytes or str goes as it is, and any other as JSON."""

    topic: str
    body: object
    headers: Mapping[str, str] | None = None
    row: bool = False


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that happened to a connection, and that no call of the client's reports.

    Attributes:
        kind: "missed" is for events that the broker dropped because the client was slow,
            "history_gap" for a replay that skipped expired events or met a restored data folder,
            and "results_refused" for an event that `map` gave back for that reason.
        text: The same for people.
        error: Why the connection was lost, or the results were refused.
        count: How many events were missed.
    """

    kind: Literal["disconnected", "reconnected", "missed", "history_gap", "results_refused"]
    text: str
    error: SluiceError | None = None
    count: int = 0


class Settler(Protocol):
    def settle(self, message: Message, outcome: int) -> None: ...


class Message:
    """An event that a subscription received.

    Attributes:
        topic: The topic that it was published to.
        body: Its bytes.
        headers: Its headers.
        row: Whether the body is an untyped row, as of a CSV file.
        offset: Its place in the broker's store, or None if it was not stored.
        redelivered: Whether its queue may have delivered it before.
    """

    __slots__ = (
        "_matches",
        "_payloads",
        "_settled",
        "_settler",
        "body",
        "headers",
        "offset",
        "redelivered",
        "row",
        "topic",
    )

    def __init__(
        self,
        topic: str,
        body: bytes,
        headers: Mapping[str, str] = NO_ENTRIES,
        row: bool = False,
        offset: int | None = None,
        redelivered: bool = False,
        _matches: Mapping[str, bytes] = NO_ENTRIES,
        _settler: Settler | None = None,
    ) -> None:
        self.topic = topic
        self.body = body
        self.headers = headers
        self.row = row
        self.offset = offset
        self.redelivered = redelivered
        self._matches = _matches
        self._payloads: dict[str, Any] | None = None
        self._settler = _settler
        self._settled = False

    @property
    def text(self) -> str:
        """The body, decoded as UTF-8."""
        return self.body.decode()

    def json(self) -> Any:
        """Parses the body."""
        return _wire.json_value(self.body)

    @property
    def matches(self) -> list[str]:
        """The ids of the filters that matched, if the event came through a filter set."""
        return list(self._matches)

    @property
    def payloads(self) -> dict[str, Any]:
        """The payloads of those filters by id, if they have one and the subscription asked for them."""
        if self._payloads is None:
            self._payloads = {key: _wire.json_value(raw) for key, raw in self._matches.items() if raw}
        return self._payloads

    def ack(self) -> None:
        """Removes the event from its queue.

        Like `nack` and `extend`, it never waits and may be called from any thread. It does nothing
        if the event came from no queue, has been settled, or came on a connection that has ended.
        """
        self._settle(_wire.ACCEPTED)

    def nack(self) -> None:
        """Gives the event back to its queue, which counts a try and delivers it again."""
        self._settle(_wire.GIVEN_BACK)

    def extend(self) -> None:
        """Asks for more time: the queue's ack timeout starts again."""
        self._settle(_wire.IN_PROGRESS)

    def _settle(self, outcome: int) -> None:
        if self._settler is not None:
            self._settler.settle(self, outcome)

    def __repr__(self) -> str:
        body = f"{self.body[:80]!r}{'...' if len(self.body) > 80 else ''}"
        return f"<Message topic={self.topic!r} offset={self.offset} body={body}>"
