"""Clients with a list of servers."""

import contextlib
import itertools

import pytest
from brokers import Broker
from faces import bodies, fails
from servers import ScriptedServer, answering, http, silent

import sluice
from sluice import Code
from sluice import _wire as wire
from sluice._wire import frame, number, option, text

LED, LEADERLESS = (200, b'{"leader":"n:1"}'), (200, b'{"leader":null}')


def welcome(heartbeat_ms, *options):
    return frame(wire.WELCOME, *map(number, (1, heartbeat_ms, 1024, 1000, 1000, 1000)), *options)


def refusal(code, reason):
    return frame(wire.CLOSE, number(code.value), number(0), number(0), text(reason))


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:
        yield lambda script: stack.enter_context(contextlib.closing(ScriptedServer(script)))


def list_of(*servers):
    return ",".join(each.address for each in servers)


def test_brokers_that_take_turns_on_a_folder_lose_and_repeat_nothing(serve, tmp_path):
    reserved = serve(silent)
    with Broker(tmp_path, "--retain", "kept/#=1h") as broker:
        servers = list_of(broker, reserved)
        with sluice.Client(servers) as client, sluice.Admin(servers) as admin:
            replay = client.subscribe("kept/#", since="earliest")
            admin.put_filter("s", "a", "n = 1")
            for n in range(2000):
                client.send("kept/a", n)
            got = bodies(replay, 1)
            broker.stop()
            client.send("kept/a", 2000)
            reserved.close()
            broker.port = int(reserved.address.rpartition(":")[2])
            broker.start()
            assert admin.get_filter("s", "a").where == "n = 1"
            client.publish("kept/a", 2001)
            assert got + bodies(replay, 2001) == list(range(2002))


def test_the_leader_is_preferred_to_a_relay_and_a_silent_server_is_passed(face, serve, broker):
    # Only once, or on a busy machine its second WELCOME could beat the broker's first.
    welcomes = iter([welcome(60_000, option(6))])
    follower = serve(lambda connection: connection.sendall(next(welcomes, b"")))
    # Only the real broker answers.
    face.client(list_of(serve(silent), follower, broker), timeout=8).publish("t", 1)
    assert follower.connections


def test_a_relay_will_do_if_no_server_leads(serve):
    follower = serve(answering(welcome(60_000, option(6))))
    with sluice.Client(list_of(follower, serve(silent))):
        assert len(follower.connections) == 2


def test_a_leader_that_goes_silent_is_left(serve, broker):
    hellos, notices = [], []

    def pauses(connection):
        hellos.append(connection.recv(1000))
        connection.sendall(welcome(100) if len(hellos) == 1 else b"")

    with sluice.Client(list_of(serve(pauses), broker), on_notice=notices.append) as client:
        client.publish("t", 1)
    assert "missed 3 heart-beats" in notices[0].text
    assert hellos[0][8:13] == bytes([wire.HELLO, 1, 1]) + number(1000)


def test_a_failure_to_connect_names_each_cause_unless_the_login_is_wrong(face, serve):
    full, other = serve(answering(refusal(Code.LIMIT_REACHED, "too many"))), serve(answering(b"HTTP"))
    with fails(Code.DISCONNECTED, f"any server: {full.address} (too many), {other.address} (what answers"):
        face.client(list_of(full, other))
    with fails(Code.UNAUTHENTICATED, "wrong password"):
        face.client(list_of(serve(answering(refusal(Code.UNAUTHENTICATED, "wrong password"))), serve(silent)))


@pytest.fixture
def node(serve):
    """Makes a node from its answers to probes and to other requests. `node.requests` has the others."""

    def make(name, to_probe, to_request):
        def answer_to(request):
            if request == "GET /cluster":
                return to_probe()
            make.requests.append(f"{name} {request}")
            return to_request()

        return serve(http(answer_to))

    make.requests = []
    return make


def successor(node, answer):
    """It has no leader until another node has had a request, so their order does not depend on timing."""
    return node("b", lambda: LED if node.requests else LEADERLESS, lambda: answer)


def test_admin_passes_a_silent_server_and_remembers_the_one_that_worked(face, serve, broker, name):
    paused = serve(silent)
    admin = face.admin(list_of(paused, broker))
    assert admin.load_filters(name, [sluice.Filter(1, "n = 1")]).loaded == 1
    assert admin.get_filter(name, 1).where == "n = 1"
    assert len(paused.connections) == 1


def test_admin_waits_out_an_election_and_repeats_a_503_but_not_for_ever(node):
    probes = itertools.chain([LEADERLESS] * 4, itertools.repeat(LED))
    answers = itertools.chain([(503, b"{}"), (200, b'{"purged":7}')], itertools.repeat((503, b'{"error":"limit"}')))
    with sluice.Admin(list_of(*(node(each, probes.__next__, answers.__next__) for each in "ab"))) as admin:
        assert admin.purge("q") == 7
        with fails(Code.LIMIT_REACHED, "limit"):
            admin.purge("q")
    assert len(node.requests) == 4


def test_admin_repeats_a_request_whose_answer_is_lost_only_if_that_is_safe(node):
    servers = list_of(node("a", lambda: LED, lambda: "closes"), successor(node, (200, b'{"matches":[]}')))
    with sluice.Admin(servers) as admin, fails(Code.DISCONNECTED, "may have taken effect"):
        admin.purge("q")
    assert node.requests == ["a POST /queues/q/purge"]
    node.requests.clear()
    with sluice.Admin(servers) as admin:
        assert admin.match("s", {}) == {}
    assert [each[0] for each in node.requests] == ["a", "b"]


def test_admin_leaves_a_server_that_goes_silent_during_a_request(node):
    paused = node("a", lambda: "silent" if node.requests else LED, lambda: "silent")
    with sluice.Admin(list_of(paused, successor(node, (200, b'{"events":[]}'))), timeout=4) as admin:
        assert admin.peek("q") == []
    assert [each[0] for each in node.requests] == ["a", "b"]


def test_admin_stops_at_a_wrong_password(node, serve):
    strict = node("a", lambda: (401, b'{"error":"wrong password"}'), lambda: "closes")
    with sluice.Admin(list_of(strict, serve(silent))) as admin, fails(Code.UNAUTHENTICATED, "wrong password"):
        admin.get_queue("q")
    assert len(strict.connections) == 1
