"""What the management routes take and answer, and its JSON."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

from ._spec import with_zone

# Seconds, or as the commands take it, like "7d".
Age: TypeAlias = timedelta | float | str

Record = TypeVar("Record", "FilterSet", "Filter", "LoadResult", "PutResult", "Queue", "QueuedEvent", "Rule", "Bridge")


@dataclass(frozen=True, slots=True)
class Filter:
    """One filter of a set.

    Attributes:
        id: Its name within the set. An integer stands for its digits.
        where: The condition.
        topic: A topic pattern. The default is that of the load, or else "#".
        payload: Any small JSON value, which consumers can get with each match.
        expires: When it is deleted: a time, or an age from now. The broker answers with the time.
        matches: In an answer, how many events it has matched.
    """

    id: str | int
    where: str
    topic: str | None = None
    payload: Any = None
    expires: datetime | Age | None = None
    matches: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class FilterSet:
    """A stored set, with how many filters it has and how often they have matched."""

    name: str
    filters: int
    matches: int
    owner: str | None = None


@dataclass(frozen=True, slots=True)
class PutResult:
    """Whether a filter's id is new, and why the filter is probably not what was meant, if so."""

    created: bool
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class LoadResult:
    """How many filters a load stored and removed, how many the set now has, and the first warnings, by line."""

    loaded: int
    removed: int
    filters: int
    warnings: list[str] = field(default_factory=list, hash=False)


class QueueSettings(TypedDict, total=False):
    """A queue's definition, as in `sluice queue create`. None stands for the default."""

    topic: str | None
    where: str | None
    filter_set: str | None
    exclusive: bool
    since: Literal["earliest"] | int | datetime | timedelta | None
    max_backlog: int | str | None
    when_full: Literal["refuse", "drop-oldest"] | None
    expire: Age | None
    ack_timeout: Age | None
    retry: str | None
    max_tries: int | None
    post: str | None
    secret: str | None


@dataclass(frozen=True, slots=True)
class Queue:
    """A queue's settings as they are in effect, and its state. Sizes are in bytes, and times in seconds."""

    name: str
    owner: str | None = None
    topic: str = "#"
    where: str | None = None
    filter_set: str | None = None
    exclusive: bool = False
    max_backlog: int | None = None
    when_full: str = "refuse"
    expire: float | None = None
    ack_timeout: float | None = None
    retry_first: float | None = None
    retry_longest: float | None = None
    max_tries: int | None = None
    post: str | None = None
    signed: bool = False
    events: int = 0
    bytes: int = 0
    oldest_age: float | None = None
    consumers: int = 0
    in_flight: int = 0
    delayed: int = 0
    matches: int = 0
    refusals: int = 0
    dead_letters: int = 0
    backfilling: bool = False
    last_failure: str | None = None
    # Only in the answer to a create or an update.
    warnings: list[str] = field(default_factory=list, compare=False)


@dataclass(frozen=True, slots=True)
class QueuedEvent:
    """An event that waits in a queue, or in a dead letter. Its body is parsed JSON, or else text."""

    offset: int
    time: datetime
    topic: str
    headers: dict[str, str]
    body: Any
    row: bool = False
    failures: int = 0
    matches: list[str] = field(default_factory=list)
    payloads: dict[str, Any] = field(default_factory=dict)
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Rule:
    """A live rule, with its counts. `lag` is the number of events that wait for it."""

    name: str
    statement: str
    owner: str | None = None
    input: int = 0
    output: int = 0
    lag: int = 0
    lag_seconds: float = 0
    keys: int = 0
    late: int = 0
    failed: int = 0
    state_bytes: int = 0
    watermark: datetime | None = None
    backfilling: bool = False
    blocked: bool = False
    last_failure: str | None = None
    # Only in the answer to a create.
    warnings: list[str] = field(default_factory=list, compare=False)


@dataclass(frozen=True, slots=True)
class Bridge:
    """A bridge, with its counts. `lag` is the number of events that wait at its source, if that can be asked."""

    name: str
    state: str
    source: str | None = None
    target: str | None = None
    forwarded: int = 0
    looped: int = 0
    dead_letters: int = 0
    lag: int | None = None
    last_error: str | None = None


# The routes' keys that are a keyword or a builtin in Python.
_KEYS = {"filter_set": "set", "since": "from", "source": "from", "target": "to"}
_TIMES = ("expires", "time", "watermark")
_FRACTION = re.compile(r"\.(\d+)")


def read(kind: type[Record], answer: Mapping[str, Any]) -> Record:
    """Ignores the keys that later brokers add."""
    values: dict[str, Any] = {}
    for name in (each.name for each in dataclasses.fields(kind)):
        if (value := answer.get(_KEYS.get(name, name))) is not None:
            values[name] = _read_time(value) if name in _TIMES else value
    return kind(**values)


def filter_json(each: Filter) -> dict[str, object]:
    if not isinstance(each, Filter):
        raise TypeError(f"a filter is a sluice.Filter, not {type(each).__name__}")
    fields: dict[str, object] = {"id": each.id, "where": each.where}
    if each.topic is not None:
        fields["topic"] = each.topic
    if each.payload is not None:
        fields["payload"] = each.payload
    if each.expires is not None:
        fields["expires"] = _json_value(each.expires)
    return fields


def settings_json(settings: QueueSettings) -> dict[str, object]:
    for name in settings.keys() - QueueSettings.__optional_keys__:
        raise TypeError(f"a queue has no setting {name!r}; it has {', '.join(QueueSettings.__annotations__)}")
    fields = {_KEYS.get(name, name): _json_value(value) for name, value in settings.items()}
    if "since" in settings:
        fields["from"] = start_json(settings["since"])
    return fields


def start_json(since: object) -> object:
    """An age gets its unit, because a number there is an offset."""
    return f"{round(since.total_seconds())}s" if isinstance(since, timedelta) else _json_value(since)


def _json_value(value: object) -> object:
    if isinstance(value, timedelta):
        return value.total_seconds()
    return with_zone(value).isoformat() if isinstance(value, datetime) else value


def _read_time(text: str) -> datetime:
    # Before 3.11, Python reads no Z, and only fractions of 3 or 6 digits.
    return datetime.fromisoformat(_FRACTION.sub(lambda digits: f".{digits[1]:0<6.6}", text.replace("Z", "+00:00")))
