"""The blocking client, whose methods are those of the asyncio one, run on the caller's thread."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Coroutine, Mapping
from types import TracebackType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from . import _wire
from ._client import AsyncClient
from ._endpoint import Tls
from ._runtime import Threads
from ._subscription import AsyncSubscription, Results
from ._values import Message, Notice

P = ParamSpec("P")
R = TypeVar("R")
Calls = TypeVar("Calls")


class _Face(Generic[Calls]):
    _calls: Calls


class _ThreadedCalls(AsyncClient):
    _new_runtime = Threads


def _run(call: Coroutine[Any, Any, R]) -> R:
    try:
        call.send(None)
    except StopIteration as end:
        result: R = end.value
        return result
    call.close()
    raise TypeError("a blocking client cannot await; use AsyncClient")


def _blocking(
    method: Callable[Concatenate[Calls, P], Coroutine[Any, Any, R]],
) -> Callable[Concatenate[_Face[Calls], P], R]:
    @functools.wraps(method)
    def call(face: _Face[Calls], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return _run(method(face._calls, *args, **kwargs))

    return call


def _subscribing(
    method: Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, AsyncSubscription]],
) -> Callable[Concatenate[_Face[AsyncClient], P], Subscription]:
    @functools.wraps(method)
    def call(face: _Face[AsyncClient], /, *args: P.args, **kwargs: P.kwargs) -> Subscription:
        return Subscription(_run(method(face._calls, *args, **kwargs)))

    return call


class Subscription(_Face[AsyncSubscription]):
    """An iterator over the messages of a subscription, and a context manager that closes it.

    Iteration stops when it is closed, or when a replay reaches its end. It raises SluiceError if
    the broker ends the subscription, or if the client has lost its connection for good. Threads
    that share one each get different messages.
    """

    def __init__(self, calls: AsyncSubscription) -> None:
        self._calls = calls
        self._take = calls._stream.take

    receive = _blocking(AsyncSubscription.receive)
    replace = _blocking(AsyncSubscription.replace)
    close = _blocking(AsyncSubscription.close)

    def map(
        self, function: Callable[[Message], Results], *, count: int | None = None, idle: float | None = None
    ) -> None:
        if inspect.iscoroutinefunction(function):
            raise TypeError("a blocking client cannot await; use AsyncClient")
        _run(self._calls.map(function, count=count, idle=idle))

    map.__doc__ = AsyncSubscription.map.__doc__

    def __iter__(self) -> Subscription:
        return self

    def __next__(self) -> Message:
        message = self._take() or _run(self._calls._next(None))
        if message is None:
            raise StopIteration
        return message

    def __enter__(self) -> Subscription:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        _run(self._calls.__aexit__(kind, error, traceback))


class Client(_Face[AsyncClient]):
    """A connection to a broker, which is made at once and which `with` closes.

    Threads may share it, but it does not survive a fork. The arguments are those of AsyncClient.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        user: str | None = None,
        password: str | None = None,
        token: str | None = None,
        tls: Tls = False,
        timeout: float = 60,
        heartbeat: float | None = None,
        reconnect: bool = True,
        drop_oldest: bool = False,
        keep_newest: str | None = None,
        on_notice: Callable[[Notice], object] | None = None,
    ) -> None:
        self._calls = _ThreadedCalls(
            address,
            user=user,
            password=password,
            token=token,
            tls=tls,
            timeout=timeout,
            heartbeat=heartbeat,
            reconnect=reconnect,
            drop_oldest=drop_oldest,
            keep_newest=keep_newest,
            on_notice=on_notice,
        )
        _run(self._calls.connect())

    publish = _blocking(AsyncClient.publish)
    flush = _blocking(AsyncClient.flush)
    request = _blocking(AsyncClient.request)
    reply = _blocking(AsyncClient.reply)
    subscribe = _subscribing(AsyncClient.subscribe)
    join = _subscribing(AsyncClient.join)
    ack_and_publish = _blocking(AsyncClient.ack_and_publish)
    delete_subscription = _blocking(AsyncClient.delete_subscription)
    close = _blocking(AsyncClient.close)

    def send(self, topic: str, body: object, *, headers: Mapping[str, str] | None = None, row: bool = False) -> None:
        # Making a coroutine for each event would take as long as the rest of the call.
        calls = self._calls
        if calls._session.queue.is_full:
            _run(calls._waits.room())
        calls._enqueue(_wire.event(topic, body, headers, row))

    send.__doc__ = AsyncClient.send.__doc__

    def __enter__(self) -> Client:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        _run(self._calls.__aexit__(kind, error, traceback))
