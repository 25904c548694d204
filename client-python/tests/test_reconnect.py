"""Brokers that are killed, stopped and restored under their clients."""

import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from brokers import eventually
from faces import bodies, fails

from sluice import Code, Event

# Three missed ones end a connection, and a busy machine must not miss them by itself.
HEARTBEAT = 0.5


def test_a_kill_loses_and_repeats_nothing(face, own_broker):
    notices = []
    publisher, reader = face.client(own_broker.address), face.client(own_broker.address, on_notice=notices.append)
    once = face.client(own_broker.address, reconnect=False)
    replay, live, doomed = reader.subscribe("kept/#", since="earliest"), reader.subscribe("live"), once.subscribe("x")
    admin = face.admin(own_broker.address)
    admin.put_filter("s", "a", "n = 1")
    killed = threading.Event()

    def publish():
        count = 0
        while not killed.is_set():
            publisher.send("kept/a", [count, "x" * 1000])
            count += 1
        publisher.flush()
        return count

    with ThreadPoolExecutor() as pool:
        publishing = pool.submit(publish)
        try:
            got = bodies(replay, 200)
            own_broker.stop()
        finally:
            killed.set()
        own_broker.start()
        count = publishing.result()
    got += bodies(replay, count - 200)
    publisher.publish("kept/a", ["end"])
    assert [each[0] for each in got + bodies(replay, 1)] == [*range(count), "end"]
    publisher.publish("live", 1)
    assert bodies(live, 1) == [1]
    assert [each.kind for each in notices] == ["disconnected", "reconnected"]
    assert admin.get_filter("s", "a").where == "n = 1"
    with fails(Code.DISCONNECTED):
        next(doomed)
    with fails(Code.DISCONNECTED):
        once.publish("x", 1)


def test_map_publishes_each_result_once_across_a_kill(face, own_broker):
    admin, client = face.admin(own_broker.address), face.client(own_broker.address)
    admin.create_queue("work", topic="in", retry="10ms..10ms")
    for n in range(400):
        client.send("in", n)
    client.flush()
    half_way, killed = threading.Event(), threading.Event()

    def copy(message):
        if message.json() == 200:
            half_way.set()
            killed.wait()
        return Event("kept/out", message.body)

    queues = [face.client(own_broker.address).join("work") for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(each.map, copy) for each in queues]
        try:
            assert half_way.wait(30)
            own_broker.stop()
            killed.set()
            own_broker.start()
            eventually(lambda: admin.get_queue("work").events == 0)
        finally:
            killed.set()
            for each in queues:
                each.close()
        assert [each.result() for each in workers] == [None, None]
    assert sorted(each.json() for each in client.subscribe("kept/out", since=0, until="now")) == list(range(400))


def test_a_replay_hears_of_a_restored_folder_and_gets_what_came_after(face, own_broker, tmp_path):
    notices = []
    client = face.client(own_broker.address, on_notice=notices.append)
    replay = client.subscribe("kept/#", since="earliest")
    client.publish("kept/a", 1)
    own_broker.stop(signal.SIGTERM)
    shutil.copytree(own_broker.data, tmp_path / "copy")
    own_broker.start()
    client.publish("kept/a", 2)
    assert bodies(replay, 2) == [1, 2]

    own_broker.stop()
    shutil.rmtree(own_broker.data)
    shutil.copytree(tmp_path / "copy", own_broker.data)
    own_broker.start()
    client.publish("kept/a", 3)
    assert bodies(replay, 1) == [3]
    eventually(lambda: "history_gap" in [each.kind for each in notices])


def test_a_frozen_broker_is_noticed_and_calls_time_out(face, broker, name):
    notices = []
    impatient = face.client(broker.address, timeout=1)
    client = face.client(broker.address, heartbeat=HEARTBEAT, on_notice=notices.append)
    subscription = client.subscribe(name)
    with broker.frozen():
        with fails(Code.TIMEOUT, "within 1 s"):
            impatient.publish(name + "/other", 0)
        eventually(lambda: notices)
    assert notices[0].error.code is Code.TIMEOUT
    client.publish(name, 1)
    assert bodies(subscription, 1) == [1]


@pytest.mark.parametrize("call", ["flush", "close"])
def test_events_that_never_reached_the_broker_are_not_lost_in_silence(face, broker, name, call, monkeypatch):
    monkeypatch.setattr("sluice._client.CLOSE_SECONDS", 0.05)
    # Missed heart-beats end the flush, and must not come before the close.
    client = face.client(broker.address, heartbeat=HEARTBEAT if call == "flush" else None, reconnect=False)
    with broker.frozen():
        client.send(name, 1)
        with fails(Code.TIMEOUT if call == "flush" else Code.CLOSED, "not acknowledged"):
            getattr(client, call)()
