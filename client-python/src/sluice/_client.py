"""The client's calls, as coroutines."""

from __future__ import annotations

import contextlib
import os
import re
import time
import uuid
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from types import TracebackType

from . import _wire
from ._endpoint import Servers, Tls
from ._errors import Code, SluiceError, copy_of
from ._network import Network
from ._runtime import Runtime, Tasks
from ._spec import Since, Spec, Until, join_spec, subscribe_spec
from ._subscription import CLOSE_SECONDS, AsyncSubscription, Results, encode_results
from ._values import Message, Notice
from ._waits import Waits


class AsyncClient:
    """A connection to a broker for asyncio, which `async with` opens and closes. It belongs to one event loop.

    When the connection is lost, the client reconnects, restores its subscriptions, and sends again
    what was not acknowledged. The broker drops the repeats.

    Args:
        address: HOST or HOST:PORT, or a cluster's nodes with commas between them. The client then finds
            the leader, and follows it. The default is $SLUICE_SERVER, or else 127.0.0.1:7373.
        user: Logs in, with `password`.
        password: That user's.
        token: Logs in, in place of both.
        tls: True to trust the system's authorities, the path of a PEM file to trust those, or a context.
        timeout: The seconds that a call waits for the broker.
        heartbeat: The seconds between heart-beats, or None for the broker's default, or 1 with a list of servers.
        reconnect: With False, a lost connection fails every call from then on.
        drop_oldest: Misses events when it reads too slowly, instead of being disconnected.
        keep_newest: The same, and first misses the events that a later one with this field's value replaces.
        on_notice: Hears of lost connections and missed events, and must not wait. The default logs them.
    """

    _new_runtime: Callable[[], Runtime] = Tasks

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
        if not timeout > 0 or not (heartbeat is None or heartbeat > 0):
            raise ValueError("timeout and heartbeat are seconds above 0")
        servers = Servers.of(address, user, password, token, tls)
        if heartbeat is None and servers.is_list:
            # A failover from a silent leader starts only when its heart-beats are missed.
            heartbeat = 1
        heartbeat_ms = 0 if heartbeat is None else int(min(max(heartbeat * 1000, 1), _wire.MAX_ID))
        when_slow = keep_newest or ("" if drop_oldest else None)
        hello = _wire.hello(heartbeat_ms, os.urandom(16), when_slow, servers.endpoints[0].login)
        self._network = Network(servers, hello, reconnect, on_notice)
        self._session = self._network.session
        self._runtime = self._new_runtime()
        self._waits = Waits(self._session, self._runtime, timeout)

    async def connect(self) -> None:
        """Makes the first connection, in one attempt, which succeeds if any server of a list works."""
        self._runtime.start(self._network.run)
        try:
            await self._waits.success(self._session.opened)
            self._session.check_open()
        except BaseException as error:
            failure = self._network.first_failure(error) if isinstance(error, SluiceError) else None
            await self._stop()
            if failure is not None:
                raise failure from None
            raise

    async def publish(
        self, topic: str, body: object, *, headers: Mapping[str, str] | None = None, row: bool = False
    ) -> None:
        """Publishes an event, and waits until the broker has acknowledged it.

        A body of bytes or str goes as it is, and any other as JSON. With `row`, filters read its
        values as the untyped cells of a CSV row.
        """
        event = _wire.event(topic, body, headers, row)
        await self._waits.room()
        with self._session.lock:
            batch = self._session.publish(event)
            sequence = batch.last_sequence
            batch.awaited[sequence] = None
        await self._waits.done(batch)
        if (failure := batch.awaited[sequence] or batch.error) is not None:
            raise copy_of(failure)

    async def send(
        self, topic: str, body: object, *, headers: Mapping[str, str] | None = None, row: bool = False
    ) -> None:
        """As `publish`, but waits only for room in the client's buffer. `flush` or `close` raises a refusal."""
        if self._session.queue.is_full:
            await self._waits.room()
        self._enqueue(_wire.event(topic, body, headers, row))

    async def flush(self) -> None:
        """Waits for the answers to all earlier events, and raises the first failure among those of `send`."""
        await self._waits.done(self._session.queue.last_batch)
        self._raise_unreported()

    async def request(
        self, topic: str, body: object, *, headers: Mapping[str, str] | None = None, timeout: float = 10
    ) -> Message:
        """Publishes a request, and returns the first reply, which only this connection can read.

        The request gets the header `reply-to`, and `correlation-id` unless it has one.

        Raises:
            TimeoutError: No reply came within that many seconds.
        """
        inbox = f"$sluice-temp/{uuid.uuid4()}"
        async with await self.subscribe(inbox) as replies:
            await self.publish(
                topic, body, headers={"correlation-id": str(uuid.uuid4()), **(headers or {}), "reply-to": inbox}
            )
            return await replies.receive(timeout)

    async def reply(self, request: Message, body: object, *, headers: Mapping[str, str] | None = None) -> None:
        """Publishes to the request's `reply-to`, with its `correlation-id`."""
        if "reply-to" not in request.headers:
            raise ValueError("the message has no header reply-to")
        topic = re.sub("^/(queue|topic)/", "", request.headers["reply-to"])
        repeated = {name: value for name, value in request.headers.items() if name == "correlation-id"}
        await self.publish(topic, body, headers={**repeated, **(headers or {})})

    async def subscribe(
        self,
        topic: str = "#",
        where: str = "",
        *,
        filter_set: str | None = None,
        payloads: bool = False,
        durable: str | None = None,
        group: str | None = None,
        window: int = 0,
        since: Since | None = None,
        until: Until | None = None,
        last_values: bool = False,
        select: str | None = None,
    ) -> AsyncSubscription:
        """Subscribes, and waits until the broker has confirmed it.

        Args:
            topic: A topic pattern.
            where: A filter. An empty one matches every event.
            filter_set: A stored set of filters, in place of `where`. Messages then have `matches`.
            payloads: Messages also have the `payloads` of the set's filters.
            durable: Makes or takes up the durable subscription of this name. Messages need an `ack`.
            group: Makes or joins the queue group of this name. Messages need an `ack`.
            window: How many of those may be unacknowledged, or 0 for the broker's default.
            since: First replays the history from "earliest", an offset, a time, or a timedelta ago.
            until: Ends that replay with "now", an offset, a time, or a timedelta ago, which is included.
            last_values: First replays the last event of each key.
            select: Each body is a JSON object of these columns, such as "symbol, price * quantity AS total".
        """
        if where and filter_set is not None:
            raise ValueError("give only one of where and filter_set")
        spec = subscribe_spec(
            topic,
            now=datetime.now(timezone.utc),
            filter_set=filter_set,
            payloads=payloads,
            durable=durable,
            group=group,
            window=window,
            since=since,
            until=until,
            last_values=last_values,
            select=select,
        )
        return await self._subscribe(spec, where)

    async def join(
        self, queue: str, *, window: int = 0, payloads: bool = False, select: str | None = None
    ) -> AsyncSubscription:
        """Consumes a queue that exists, and changes nothing of its definition. The options are `subscribe`'s."""
        return await self._subscribe(join_spec(queue, window, payloads, select), "")

    async def ack_and_publish(self, message: Message, results: Results) -> None:
        """Acknowledges a queue's message and publishes its results in one commit, or does neither.

        After DISCONNECTED, the queue delivers the message again unless the commit was made. After
        CONFLICT, it had been settled. After another refusal, it is still the caller's to settle.
        """
        encoded = encode_results(results)
        await self._waits.room()
        with self._session.lock:
            step = self._session.step(message, encoded, is_awaited=True)
        await self._waits.success(step)

    async def delete_subscription(self, name: str) -> None:
        """Removes a durable subscription or a group, with its backlog."""
        await self._waits.room()
        with self._session.lock:
            request = self._session.delete(name)
        await self._waits.success(request)

    async def close(self) -> None:
        """Leaves its queues and disconnects, after up to 5 seconds for the answers that are due.

        Like `flush`, it raises if an event of `send` was not acknowledged.
        """
        session = self._session
        deadline = time.monotonic() + CLOSE_SECONDS
        try:
            with session.lock:
                due = [session.queue.last_batch, *session.steps]
            for outcome in due:
                await self._waits.is_done_by(outcome, deadline)
            with session.lock:
                queues = [stream for stream in session.inbound.streams.values() if stream.spec.is_queue]
                requests = [session.unsubscribe(stream) for stream in queues]
            for request in filter(None, requests):
                await self._waits.is_done_by(request, deadline)
        finally:
            await self._stop()
        self._raise_unreported()

    def _enqueue(self, event: bytes) -> None:
        with self._session.lock:
            self._session.publish(event)

    async def _subscribe(self, spec: Spec, where: str) -> AsyncSubscription:
        await self._waits.room()
        with self._session.lock:
            stream, request = self._session.subscribe(spec, where)
        try:
            await self._waits.success(request)
        except BaseException:
            # After a timeout or a cancellation the broker may yet confirm, and the caller has nothing to close.
            with self._session.lock:
                self._session.unsubscribe(stream)
            raise
        return AsyncSubscription(self._waits, stream)

    async def _stop(self) -> None:
        with self._session.lock:
            self._session.stop(SluiceError("the client is closed", Code.CLOSED))
        await self._runtime.join()

    def _raise_unreported(self) -> None:
        with self._session.lock:
            failure = self._session.take_failure()
        if failure is not None:
            raise copy_of(failure, "an event was not acknowledged: ")

    async def __aenter__(self) -> AsyncClient:
        await self.connect()
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None:
            await self.close()
            return
        if isinstance(error, Exception):
            with self._session.lock:
                streams = list(self._session.inbound.streams.values())
            for stream in streams:
                stream.give_back_latest()
        # The exception that ended the block is the one to report.
        with contextlib.suppress(SluiceError):
            await self.close()
