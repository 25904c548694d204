"""What a subscription asks for, and its SUBSCRIBE frame."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from . import _wire
from ._wire import number, option, text

Since: TypeAlias = Literal["earliest"] | int | datetime | timedelta
Until: TypeAlias = Literal["now"] | int | datetime | timedelta

# The keys of SUBSCRIBE's options.
DURABLE, GROUP, JOIN = 1, 3, 13
_EPOCH, _PAYLOADS, _FROM_OFFSET, _FROM_TIME, _LAST_VALUES, _SET, _UNTIL = 2, 4, 5, 7, 9, 11, 15
_SELECT = 17

_MAX_WINDOW = 65_536


@dataclass(frozen=True)
class Spec:
    topic: str
    options: bytes
    is_queue: bool = False
    needs_sets_and_queues: bool = False
    # For a replay: the option that says where it starts, and the flag of the events that it could read again.
    start: bytes = b""
    replay_flag: int = 0
    # The option that says where it ends.
    end: bytes = b""

    def frame(self, subscription_id: int, where: str, last_seen: tuple[int, int] | None, limit: int = 0) -> bytes:
        """A replay resumes after `last_seen`: an offset, and the epoch of the connection that brought it.

        `limit` is where the broker put "now" when it first took the subscription.
        """
        start = self.start
        end = _until_now(limit) if limit else self.end
        if last_seen is not None:
            offset, epoch = last_seen
            start = option(_LAST_VALUES if self.replay_flag == _wire.LAST_VALUE else _FROM_OFFSET, number(offset + 1))
            start += option(_EPOCH, number(epoch)) if epoch else b""
        head = number(subscription_id), text(self.topic), text(where)
        return _wire.frame(_wire.SUBSCRIBE, *head, start, self.options, end)


def join_spec(queue: str, window: int, payloads: bool, select: str | None = None) -> Spec:
    options = _queue_option(JOIN, queue, window) + (option(_PAYLOADS) if payloads else b"")
    return Spec("#", options + _select_option(select), is_queue=True, needs_sets_and_queues=True)


def subscribe_spec(
    topic: str,
    *,
    now: datetime,
    filter_set: str | None = None,
    payloads: bool = False,
    durable: str | None = None,
    group: str | None = None,
    window: int = 0,
    since: Since | None = None,
    until: Until | None = None,
    last_values: bool = False,
    select: str | None = None,
) -> Spec:
    is_queue = durable is not None or group is not None
    if sum([durable is not None, group is not None, since is not None, last_values]) > 1:
        raise ValueError("give only one of durable, group, since and last_values")
    if window and not is_queue:
        raise ValueError("window needs durable or group")
    if until is not None and since is None:
        raise ValueError("until needs since")
    if payloads and filter_set is None:
        raise ValueError("payloads needs filter_set")

    options = _select_option(select)
    if durable is not None:
        options += _queue_option(DURABLE, durable, window)
    if group is not None:
        options += _queue_option(GROUP, group, window)
    if filter_set is not None:
        options += option(_SET, filter_set.encode()) + (option(_PAYLOADS) if payloads else b"")
    end = b"" if until is None else _end_option(until, now)

    start, flag = b"", 0
    if since is not None:
        start, flag = _start_option(since, now), _wire.IN_HISTORY
    elif last_values:
        start, flag = option(_LAST_VALUES, number(0)), _wire.LAST_VALUE
    return Spec(topic, options, is_queue, filter_set is not None or until is not None, start, flag, end)


def with_zone(moment: datetime) -> datetime:
    """Python takes a naive time as local and the broker as UTC, so neither is guessed."""
    if moment.utcoffset() is None:
        raise ValueError(f"{moment} has no time zone; give it one, such as tzinfo=timezone.utc")
    return moment


def _queue_option(key: int, name: str, window: int) -> bytes:
    if not 0 <= window <= _MAX_WINDOW:
        raise ValueError(f"a window is 1 to {_MAX_WINDOW} events, or 0 for the default, not {window}")
    return option(key, number(window) + text(name))


def _select_option(columns: str | None) -> bytes:
    return b"" if columns is None else option(_SELECT, columns.encode())


def _start_option(since: Since, now: datetime) -> bytes:
    if since == "earliest":
        return option(_FROM_OFFSET, number(0))
    if isinstance(since, int):
        return option(_FROM_OFFSET, number(since))
    return option(_FROM_TIME, _millis(since, now, 'since is "earliest"'))


def _end_option(until: Until, now: datetime) -> bytes:
    if until == "now":
        return _until_now(0)
    if isinstance(until, int):
        return option(_UNTIL, number(1) + number(until))
    return option(_UNTIL, number(2) + _millis(until, now, 'until is "now"'))


def _until_now(limit: int) -> bytes:
    return option(_UNTIL, number(0) + number(limit))


def _millis(moment: object, now: datetime, usage: str) -> bytes:
    if isinstance(moment, timedelta):
        moment = now - moment
    if not isinstance(moment, datetime):
        raise ValueError(f"{usage}, an offset, a datetime or a timedelta, not {moment!r}")
    return number(max(0, round(with_zone(moment).timestamp() * 1_000_000) // 1000))
