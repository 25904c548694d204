"""mypy checks that the calls which one client borrows from the other keep their types. It never runs."""

from typing_extensions import assert_type

import sluice


def blocking(client: sluice.Client) -> None:
    assert_type(client.subscribe("a/#", where="x > 1", since="earliest"), sluice.Subscription)
    assert_type(client.join("queue").receive(timeout=1), sluice.Message)
    client.publish("a", {}, header={})  # type: ignore[call-arg]
    client.subscribe(since="yesterday")  # type: ignore[arg-type]


async def with_asyncio(admin: sluice.AsyncAdmin) -> None:
    assert_type(await admin.create_queue("queue", max_tries=3), sluice.Queue)
    await admin.update_queue("queue", max_tries="3")  # type: ignore[arg-type]
    async for each in admin.filters("set"):
        assert_type(each, sluice.Filter)
