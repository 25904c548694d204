"""The management calls for asyncio, which are the blocking ones on the event loop's executor."""

from __future__ import annotations

import asyncio
import functools
import itertools
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any, Concatenate, ParamSpec, TypeVar

from ._admin import PAGE_SIZE, Admin
from ._endpoint import Tls

P = ParamSpec("P")
R = TypeVar("R")


def _threaded(
    method: Callable[Concatenate[Admin, P], R],
) -> Callable[Concatenate[AsyncAdmin, P], Coroutine[Any, Any, R]]:
    @functools.wraps(method)
    async def call(face: AsyncAdmin, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await asyncio.to_thread(method, face._admin, *args, **kwargs)

    return call


def _paged(
    method: Callable[Concatenate[Admin, P], Iterator[R]],
) -> Callable[Concatenate[AsyncAdmin, P], AsyncIterator[R]]:
    @functools.wraps(method)
    async def call(face: AsyncAdmin, /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[R]:
        items = method(face._admin, *args, **kwargs)
        while page := await asyncio.to_thread(lambda: list(itertools.islice(items, PAGE_SIZE))):
            for item in page:
                yield item

    return call


class AsyncAdmin:
    """Admin for asyncio. Each call runs on a thread, and goes on there if it is cancelled."""

    def __init__(
        self,
        address: str | None = None,
        *,
        user: str | None = None,
        password: str | None = None,
        token: str | None = None,
        tls: Tls = False,
        timeout: float = 60,
    ) -> None:
        self._admin = Admin(address, user=user, password=password, token=token, tls=tls, timeout=timeout)

    sets = _paged(Admin.sets)
    get_set = _threaded(Admin.get_set)
    drop_set = _threaded(Admin.drop_set)
    filters = _paged(Admin.filters)
    put_filter = _threaded(Admin.put_filter)
    get_filter = _threaded(Admin.get_filter)
    delete_filter = _threaded(Admin.delete_filter)
    load_filters = _threaded(Admin.load_filters)
    match = _threaded(Admin.match)
    queues = _paged(Admin.queues)
    create_queue = _threaded(Admin.create_queue)
    update_queue = _threaded(Admin.update_queue)
    get_queue = _threaded(Admin.get_queue)
    delete_queue = _threaded(Admin.delete_queue)
    peek = _threaded(Admin.peek)
    purge = _threaded(Admin.purge)
    redrive = _threaded(Admin.redrive)
    rules = _paged(Admin.rules)
    create_rule = _threaded(Admin.create_rule)
    get_rule = _threaded(Admin.get_rule)
    delete_rule = _threaded(Admin.delete_rule)
    bridges = _paged(Admin.bridges)
    create_bridge = _threaded(Admin.create_bridge)
    get_bridge = _threaded(Admin.get_bridge)
    delete_bridge = _threaded(Admin.delete_bridge)
    close = _threaded(Admin.close)

    async def __aenter__(self) -> AsyncAdmin:
        return self

    async def __aexit__(self, *error: object) -> None:
        self._admin.close()
