"""Publishing and subscribing, with a real broker."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest
from brokers import eventually
from faces import bodies, fails, take

import sluice
from sluice import Code


def test_bodies_and_headers_arrive_as_they_were_sent(client, name):
    subscription = client.subscribe(f"{name}/#")
    client.publish(f"{name}/ø", {"city": "Tromsø 🌊"}, headers={"shop": "öst"})
    client.publish(name, "plain")
    client.publish(name, bytearray(range(256)))
    client.publish(name, b"")
    first, *others = take(subscription, 4)
    assert (first.topic, first.json(), first.headers) == (f"{name}/ø", {"city": "Tromsø 🌊"}, {"shop": "öst"})
    assert [each.body for each in others] == [b"plain", bytes(range(256)), b""]


def test_a_filter_selects_and_can_be_replaced(client, name):
    subscription = client.subscribe(name, "n > 1")
    client.publish(name, {"n": 1})
    client.publish(name, {"n": "2"}, row=True)
    with fails(Code.BAD_FILTER) as caught:
        subscription.replace("n == 1")
    assert caught[0].column == 3
    client.publish(name, {"n": 3})
    subscription.replace("n = 1")
    client.publish(name, {"n": 4})
    client.publish(name, {"n": 1})
    assert bodies(subscription, 3) == [{"n": "2"}, {"n": 3}, {"n": 1}]
    with pytest.raises(TimeoutError):
        subscription.receive(timeout=0)


def test_bad_input_is_named_and_the_client_goes_on(client, name):
    subscription = client.subscribe(name)
    with fails(Code.BAD_TOPIC, "a/#"):
        client.send("a/#", 1)
    with fails(Code.BAD_TOPIC):
        client.subscribe("a/#/b")
    with fails(Code.TOO_LARGE, "max-frame"):
        client.publish(name, bytes(1 << 20))
    with fails(Code.NOT_FOUND):
        client.subscribe(name, since="earliest")
    with pytest.raises(TypeError, match="'n': 1"):
        client.publish(name, 1, headers={"n": 1})
    with pytest.raises(ValueError, match="JSON"):
        client.publish(name, float("nan"))
    client.publish(name, 1)
    assert bodies(subscription, 1) == [1]


def test_more_than_the_buffers_hold_arrives_in_order(face, broker, client, name):
    subscription = face.client(broker.address).subscribe(name)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(bodies, subscription, 600)
        for n in range(600):
            client.send(name, [n, "x" * 20_000])
        client.flush()
        assert [each[0] for each in received.result()] == list(range(600))


def test_an_unread_subscription_holds_up_neither_answers_nor_the_others(client, name):
    unread, read = client.subscribe(f"{name}/a"), client.subscribe(f"{name}/b")
    for _ in range(12):
        client.publish(f"{name}/a", bytes(500_000))
    client.publish(f"{name}/b", 1)
    assert bodies(read, 1) == [1]
    assert len(take(unread, 12)) == 12


def test_a_client_that_chose_to_miss_events_hears_how_many(face, broker, client, name):
    notices = []
    slow = face.client(broker.address, drop_oldest=True, on_notice=notices.append).subscribe(name)
    for n in range(100):
        client.publish(name, [n, "x" * 500_000])
    got = 1
    while slow.receive(timeout=30).json()[0] < 99:
        got += 1
    assert got < 100
    eventually(lambda: got + sum(each.count for each in notices) == 100)


def test_closing_ends_a_waiting_iteration_and_all_later_calls(client, name):
    first, second = client.subscribe(name), client.subscribe(name)
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(list, first), pool.submit(list, second)]
        first.close()
        assert waiting[0].result() == []
        client.close()
        assert waiting[1].result() == []
    with fails(Code.CLOSED):
        client.publish(name, 1)
    with fails(Code.CLOSED):
        second.receive()
    client.close()


def test_closing_first_delivers_what_was_sent(face, broker, client, name):
    subscription = client.subscribe(name)
    with face.client(broker.address) as publisher:
        for n in range(500):
            publisher.send(name, n)
    assert bodies(subscription, 500) == list(range(500))


def test_a_durable_subscription_keeps_what_was_not_acknowledged(face, broker, client, name):
    with face.client(broker.address) as first:
        subscription = first.subscribe(name, durable=name)
        for n in range(3):
            client.publish(name, n)
        take(subscription, 3)[0].ack()
    client.publish(name, 3)
    subscription = client.subscribe(name, durable=name)
    assert [(each.json(), each.redelivered) for each in take(subscription, 3)] == [(1, True), (2, True), (3, False)]

    other = face.client(broker.address)
    other.subscribe(name, durable=name)
    with fails(Code.CONFLICT, "taken over"):
        next(subscription)
    other.delete_subscription(name)
    with fails(Code.NOT_FOUND):
        other.delete_subscription(name)


def test_a_group_shares_its_events_within_each_window(client, name):
    members = [client.subscribe(name, group=name, window=2) for _ in range(2)]
    for n in range(4):
        client.publish(name, n)
    assert sorted(bodies(members[0], 2) + bodies(members[1], 2)) == [0, 1, 2, 3]


def test_replays_start_at_an_offset_or_a_time_and_go_on_live(client, name):
    topic = f"kept/{name}"
    for n in range(3):
        client.publish(topic, n)
    offsets = [each.offset for each in take(client.subscribe(topic, since="earliest"), 3)]
    starts = [offsets[1], timedelta(minutes=5), datetime.now(timezone(timedelta(hours=9))) + timedelta(hours=1)]
    by_offset, by_age, later = (client.subscribe(topic, since=each) for each in starts)
    assert bodies(by_offset, 2) == [1, 2]
    assert bodies(by_age, 3) == [0, 1, 2]
    client.publish(topic, 3)
    assert bodies(by_offset, 1) == bodies(by_age, 1) == bodies(later, 1) == [3]


def test_a_replay_with_an_end_stops_there(client, name):
    topic = f"kept/{name}"
    for n in range(3):
        client.publish(topic, n)
    replay = client.subscribe(topic, since="earliest", until="now")
    client.publish(topic, 3)
    offsets = [each.offset for each in replay]
    assert len(offsets) == 3
    assert [each.json() for each in client.subscribe(topic, since=offsets[1], until=offsets[2])] == [1, 2]
    assert list(client.subscribe(topic, since="earliest", until=timedelta(hours=1))) == []


def test_last_values_come_first(client, name):
    for n, key in enumerate("aba"):
        client.publish(f"last/{name}", {"key": name + key, "n": n})
    assert [each["n"] for each in bodies(client.subscribe(f"last/{name}", last_values=True), 2)] == [1, 2]


def test_no_broker_is_an_error_that_names_the_address(face):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with fails(Code.DISCONNECTED, f"cannot connect to {address}: connection refused"):
            face.client(address)
        with fails(Code.DISCONNECTED, f"cannot connect to {address}: connection refused"):
            face.admin(address).get_set("s")


def test_a_silent_server_times_out(face):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with fails(Code.TIMEOUT):
            face.client(address, timeout=0.1)
        with fails(Code.TIMEOUT):
            face.admin(address, timeout=0.1).get_set("s")


@pytest.mark.parametrize("address", ["", "http://localhost:7373", "localhost:0", "localhost:99999", "::1"])
def test_a_bad_address_is_refused(address):
    with pytest.raises(ValueError, match="HOST:PORT"):
        sluice.AsyncClient(address)


def test_threads_share_a_client_and_a_subscription_and_none_is_left(broker, name):
    before = set(threading.enumerate())
    with sluice.Client(broker.address) as client, ThreadPoolExecutor(8) as pool:
        subscription = client.subscribe(name)
        receivers = [pool.submit(bodies, subscription, 500) for _ in range(4)]
        list(pool.map(lambda n: client.publish(name, n), range(2000)))
        assert sorted(n for each in receivers for n in each.result()) == list(range(2000))
    eventually(lambda: set(threading.enumerate()) <= before)


def test_cancelled_calls_lose_no_message_and_leave_no_member_or_task(broker, name):
    async def main():
        async with sluice.AsyncClient(broker.address) as client:
            abandoned = asyncio.create_task(client.subscribe(name, group=name))
            await asyncio.sleep(0)
            abandoned.cancel()
            subscription = await client.subscribe(name, group=name)
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(subscription.receive(), 0.01)
            await asyncio.gather(*(client.publish(name, n) for n in range(10)))
            assert [(await subscription.receive(30)).json() for _ in range(10)] == list(range(10))
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(main())


def test_an_asyncio_client_says_that_it_must_connect_first():
    with pytest.raises(RuntimeError, match="async with"):
        asyncio.run(sluice.AsyncClient().publish("t", 1))
