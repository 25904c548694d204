"""The management routes of filter sets, queues, rules and bridges."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ._endpoint import Servers, Tls
from ._failover import Failover
from ._http import path_of
from ._records import (
    Age,
    Bridge,
    Filter,
    FilterSet,
    LoadResult,
    PutResult,
    Queue,
    QueuedEvent,
    QueueSettings,
    Record,
    Rule,
    filter_json,
    read,
    settings_json,
    start_json,
)
from ._spec import Since
from ._wire import body_bytes, json_bytes

if TYPE_CHECKING:
    from typing_extensions import Unpack

PAGE_SIZE = 1000
_CHUNK_BYTES = 64 << 10
# The answer to a load comes when all its filters are stored and indexed.
_LOAD_SECONDS = 600


class Admin:
    """Manages filter sets and queues over HTTP, connecting when it is first used.

    Threads may share it, and it survives a fork. The arguments are those of AsyncClient. A set, a
    filter or a queue that does not exist raises SluiceError with the code NOT_FOUND.

    With one server it repeats no request that has failed. With a list, a call waits up to 10 seconds
    for one that has a leader. It is repeated on another if it cannot have taken effect, or if it
    only reads, puts, creates or updates.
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
    ) -> None:
        if not timeout > 0:
            raise ValueError("timeout is seconds above 0")
        self._http = Failover(Servers.of(address, user, password, token, tls), timeout)

    def sets(self) -> Iterator[FilterSet]:
        """Lists the sets that the user may see, a page at a time."""
        return self._pages(FilterSet, "sets", "/sets")

    def get_set(self, name: str) -> FilterSet:
        """Describes one set."""
        return read(FilterSet, self._http.request("GET", path_of("sets", name)))

    def drop_set(self, name: str) -> int:
        """Deletes a set, and returns how many filters it had."""
        return int(self._http.request("DELETE", path_of("sets", name))["deleted"])

    def filters(self, filter_set: str) -> Iterator[Filter]:
        """Lists a set's filters, a page at a time."""
        return self._pages(Filter, "filters", path_of("sets", filter_set, "filters"))

    def put_filter(
        self,
        filter_set: str,
        filter_id: str | int,
        where: str,
        *,
        topic: str | None = None,
        payload: object = None,
        expires: datetime | Age | None = None,
    ) -> PutResult:
        """Adds or replaces a filter. On return it is stored and in effect.

        The first filter makes the set. The options are those of Filter.
        """
        body = json_bytes(filter_json(Filter(filter_id, where, topic, payload, expires)))
        return read(PutResult, self._http.request("PUT", path_of("sets", filter_set, "filters", filter_id), body=body))

    def get_filter(self, filter_set: str, filter_id: str | int) -> Filter:
        """Returns one filter of a set."""
        return read(Filter, self._http.request("GET", path_of("sets", filter_set, "filters", filter_id)))

    def delete_filter(self, filter_set: str, filter_id: str | int) -> None:
        """Deletes one filter of a set."""
        self._http.request("DELETE", path_of("sets", filter_set, "filters", filter_id))

    def load_filters(
        self, filter_set: str, filters: Iterable[Filter], *, topic: str | None = None, replace: bool = False
    ) -> LoadResult:
        """Streams any number of filters into a set. If one is bad, or the iterable raises, nothing changes.

        `topic` is for those that name none. With `replace`, the set's other filters are removed, at
        the same point in the stream of events. It waits for the broker for at least 10 minutes.
        """
        path = path_of("sets", filter_set, "filters")
        query = {"topic": topic, "replace": "true" if replace else None}
        timeout = max(self._http.timeout, _LOAD_SECONDS)
        return read(LoadResult, self._http.request("POST", path, query, _json_lines(filters), timeout))

    def match(self, filter_set: str, body: object, *, topic: str | None = None) -> dict[str, Any]:
        """Returns the ids of the filters that an event would match, each with its payload or None."""
        query = {"topic": topic, "payloads": "true"}
        path = path_of("sets", filter_set, "match")
        answer = self._http.request("POST", path, query, body_bytes(body), changes_nothing=True)
        payloads = answer.get("payloads", {})
        return {each: payloads.get(each) for each in answer["matches"]}

    def queues(self) -> Iterator[Queue]:
        """Lists the queues that the user may see, a page at a time."""
        return self._pages(Queue, "queues", "/queues")

    def create_queue(self, name: str, **settings: Unpack[QueueSettings]) -> Queue:
        """Makes a queue, unless it exists with the same definition. Another definition is a CONFLICT."""
        body = json_bytes(settings_json(settings))
        return read(Queue, self._http.request("PUT", path_of("queues", name), body=body))

    def update_queue(self, name: str, **settings: Unpack[QueueSettings]) -> Queue:
        """Changes the settings that are given. None restores a default."""
        body = json_bytes(settings_json(settings))
        return read(Queue, self._http.request("PATCH", path_of("queues", name), body=body))

    def get_queue(self, name: str) -> Queue:
        """Describes one queue."""
        return read(Queue, self._http.request("GET", path_of("queues", name)))

    def delete_queue(self, name: str) -> None:
        """Removes a queue with its backlog, and ends its consumers' subscriptions."""
        self._http.request("DELETE", path_of("queues", name))

    def peek(
        self, queue: str, *, since: int | None = None, limit: int | None = None, dead: bool = False
    ) -> list[QueuedEvent]:
        """Returns a queue's oldest events, or those from an offset on, and changes nothing.

        With `dead`, they are the events that a redrive would give back, each with the reason why it died.
        """
        query = {"from": since, "limit": limit, "payloads": "true", "dead": "true" if dead else None}
        answer = self._http.request("GET", path_of("queues", queue, "events"), query)
        return [read(QueuedEvent, each) for each in answer["events"]]

    def purge(self, queue: str) -> int:
        """Drops a queue's events, and returns their count."""
        return int(self._http.request("POST", path_of("queues", queue, "purge"), body=b"")["purged"])

    def redrive(self, queue: str) -> int:
        """Gives a queue its dead letters again, and returns their count."""
        return int(self._http.request("POST", path_of("queues", queue, "redrive"), body=b"")["redriven"])

    def rules(self) -> Iterator[Rule]:
        """Lists the live rules that the user may see, a page at a time."""
        return self._pages(Rule, "rules", "/rules")

    def create_rule(self, name: str, statement: str, *, since: Since | None = None) -> Rule:
        """Makes a live rule, unless it exists with the same statement. Another statement is a CONFLICT.

        With `since`, it starts in the history: from "earliest", an offset, a time, or a timedelta ago.
        """
        fields = {"statement": statement} | ({} if since is None else {"from": start_json(since)})
        return read(Rule, self._http.request("PUT", path_of("rules", name), body=json_bytes(fields)))

    def get_rule(self, name: str) -> Rule:
        """Describes one rule."""
        return read(Rule, self._http.request("GET", path_of("rules", name)))

    def delete_rule(self, name: str) -> None:
        """Removes a rule with its state. Its open windows give no rows."""
        self._http.request("DELETE", path_of("rules", name))

    def bridges(self) -> Iterator[Bridge]:
        """Lists the bridges, which only an admin sees."""
        return self._pages(Bridge, "bridges", "/bridges")

    def create_bridge(
        self,
        name: str,
        *,
        source: str | None = None,
        target: str | None = None,
        into: str | None = None,
        topic: str | None = None,
        where: str | None = None,
        filter_set: str | None = None,
        settings: Mapping[str, str] | None = None,
    ) -> Bridge:
        """Makes a bridge that pulls from the URL `source`, or pushes to `target`, once the broker has reached it."""
        fields = {"from": source, "to": target, "into": into, "topic": topic, "where": where, "set": filter_set}
        body = json_bytes(fields | {"settings": dict(settings or {})})
        return read(Bridge, self._http.request("PUT", path_of("bridges", name), body=body))

    def get_bridge(self, name: str) -> Bridge:
        """Describes one bridge."""
        return read(Bridge, self._http.request("GET", path_of("bridges", name)))

    def delete_bridge(self, name: str) -> list[str]:
        """Removes a bridge with the events that wait for it. Returns a warning if their broker cannot be reached."""
        return list(self._http.request("DELETE", path_of("bridges", name)).get("warnings", []))

    def close(self) -> None:
        """Closes the connections that are kept for later calls."""
        self._http.close()

    def _pages(self, kind: type[Record], key: str, path: str) -> Iterator[Record]:
        cursor = None
        while True:
            page = self._http.request("GET", path, {"after": cursor, "limit": PAGE_SIZE})
            yield from (read(kind, each) for each in page[key])
            if (cursor := page.get("next")) is None:
                return

    def __enter__(self) -> Admin:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _json_lines(filters: Iterable[Filter]) -> Iterator[bytes]:
    chunk = bytearray()
    for each in filters:
        chunk += json_bytes(filter_json(each))
        chunk += b"\n"
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    if chunk:
        yield bytes(chunk)
