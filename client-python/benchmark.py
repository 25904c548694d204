"""Measures how many small events a second go from one Python process, through a running broker, to another.

Each event is a dict, which the publisher encodes as JSON and the subscriber parses. With
--one-process, one client does both.
"""

import argparse
import asyncio
import multiprocessing
import threading
import time
import uuid
from collections.abc import Callable, Iterator

import sluice


def trades(count: int) -> Iterator[dict[str, object]]:
    return ({"symbol": "ACME", "price": 9.5, "n": n} for n in range(count))


def check(message: sluice.Message, n: int) -> None:
    if message.json()["n"] != n:
        raise SystemExit(f"expected event {n}, and got {message}")


def send_all(client: sluice.Client, topic: str, count: int) -> None:
    for trade in trades(count):
        client.send(topic, trade)
    client.flush()


async def send_all_async(client: sluice.AsyncClient, topic: str, count: int) -> None:
    for trade in trades(count):
        await client.send(topic, trade)
    await client.flush()


def blocking_publisher(server: str | None, topic: str, count: int) -> None:
    with sluice.Client(server) as client:
        send_all(client, topic, count)


def asyncio_publisher(server: str | None, topic: str, count: int) -> None:
    async def main() -> None:
        async with sluice.AsyncClient(server) as client:
            await send_all_async(client, topic, count)

    asyncio.run(main())


def start_process(publisher: Callable[..., None], *arguments: object) -> None:
    multiprocessing.get_context("spawn").Process(target=publisher, args=arguments).start()


def time_blocking(server: str | None, topic: str, count: int, one_process: bool) -> float:
    """From the start of the publisher, its process included, until the last event has been parsed."""
    with sluice.Client(server) as client, client.subscribe(topic, "price < 10") as subscription:
        start = time.perf_counter()
        sender = threading.Thread(target=send_all, args=(client, topic, count if one_process else 0))
        sender.start()
        if not one_process:
            start_process(blocking_publisher, server, topic, count)
        for n in range(count):
            check(next(subscription), n)
        sender.join()
        return time.perf_counter() - start


async def time_asyncio(server: str | None, topic: str, count: int, one_process: bool) -> float:
    async with sluice.AsyncClient(server) as client, await client.subscribe(topic, "price < 10") as subscription:
        start = time.perf_counter()
        sender = asyncio.create_task(send_all_async(client, topic, count if one_process else 0))
        if not one_process:
            start_process(asyncio_publisher, server, topic, count)
        for n in range(count):
            check(await anext(subscription), n)
        await sender
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", help="HOST:PORT; by default $SLUICE_SERVER or 127.0.0.1:7373")
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--one-process", action="store_true")
    options = parser.parse_args()
    for _ in range(options.rounds):
        arguments = options.server, f"benchmark/{uuid.uuid4().hex[:8]}", options.events, options.one_process
        print(f"blocking {options.events / time_blocking(*arguments):10,.0f} events/s")
        print(f"asyncio  {options.events / asyncio.run(time_asyncio(*arguments)):10,.0f} events/s")


if __name__ == "__main__":
    main()
