"""The protocol core, fed with bytes."""

import random
import re
from datetime import datetime, timedelta, timezone

import pytest
from brokers import ROOT
from faces import fails

from sluice import Code, SluiceError
from sluice import _wire as wire
from sluice._session import Session
from sluice._spec import join_spec, subscribe_spec
from sluice._wire import frame, number, option, sized, text

NOW = datetime(2026, 1, 1, tzinfo=timezone.utc)
LOST = SluiceError("lost", Code.DISCONNECTED, retryable=True)


def event(body=b"1", topic="t"):
    return wire.event(topic, body, None, False)


def failure(code, retryable=False):
    return number(code.value) + number(retryable) + number(0) + text("a reason")


def stored(offset, flags=0, subscription=0, body=b"1"):
    return frame(wire.STORED, *map(number, (offset, flags, 1, subscription)), event(body))


def welcome(credit=1 << 20, max_frame=8 << 20, epoch=5, is_new=True):
    numbers = map(number, (1, 10_000, max_frame, max_frame - 16, 1 << 20, credit))
    return frame(wire.WELCOME, *numbers, option(2, number(epoch)), option(4) if is_new else b"")


class Peer:
    """Plays the network and the broker."""

    def __init__(self, reconnects=True, **limits):
        self.session = Session(reconnects, lambda: None)
        self.connect(**limits)

    def connect(self, **limits):
        self.session.on_connected()
        self.session.on_input(welcome(**limits))

    def reconnect(self, cause=LOST, **limits):
        assert self.session.on_disconnected(cause) is not None
        self.connect(**limits)

    def output(self):
        return self.session.poll(can_write=True)[0]

    def is_read(self):
        return self.session.poll(can_write=False)[1]

    def frames(self):
        data, found = self.output(), []
        while data:
            end = 4 + int.from_bytes(data[:4], "big")
            found.append(data[:end])
            data = data[end:]
        return found

    def say(self, kind, *numbers, then=b""):
        self.session.on_input(frame(kind, *map(number, numbers), then))

    def subscribe(self, where="", spec=None, **options):
        stream, _ = self.session.subscribe(spec or subscribe_spec("#", now=NOW, **options), where)
        self.output()
        self.say(wire.CONFIRMED, stream.id)
        return stream

    def messages(self, stream):
        found = []
        while stream.has_messages():
            self.session.refill(stream)
            found += iter(stream.take, None)
        return found

    def queued_message(self):
        stream = self.subscribe(spec=join_spec("q", 0, False))
        self.session.on_input(stored(7))
        return self.messages(stream)[0]


def subscribe_frame(subscription, where, *options):
    return frame(wire.SUBSCRIBE, number(subscription), text("#"), text(where), *options)


def test_speaks_the_exchange_in_the_protocols_manual():
    page = (ROOT / "docs" / "protocol.md").read_text()
    lines = [bytes.fromhex(each) for each in re.findall(r"^(?:client|broker)  ((?:[0-9A-F]{2}\b ?)+)", page, re.M)]
    session = Session(True, lambda: None)
    session.on_connected()
    session.on_input(lines[2])
    batch = session.publish(wire.event("t", None, None, False))
    assert session.poll(True)[0] == lines[3]
    session.on_input(lines[4])
    assert batch.done

    session.inbound._next_id = 7
    stream, _ = session.subscribe(subscribe_spec("#", now=NOW), "a>1")
    assert session.poll(True)[0] == lines[5]
    session.on_input(lines[6] + lines[8])
    session.refill(stream)
    assert stream.take().json() == {"a": 2}


@pytest.mark.parametrize("value", [0, 127, 128, 16_383, 16_384, 2**31, 2**63 - 1])
def test_numbers_come_back(value):
    assert wire.Reader(number(value)).number() == value


def test_input_may_be_cut_anywhere():
    headed = wire.event("é/t", "ü" * 200, {"a": "ß", "": ""}, True)
    data = frame(wire.DELIVER, number(2), number(0), number(9), headed, number(1), number(0), event()) + frame(
        wire.MATCHED, *map(number, (300, 1, 0, 2)), text("x"), sized(b'{"to":1}'), text("y"), sized(b""), event()
    )
    for cut in range(len(data)):
        peer = Peer()
        stream = peer.subscribe()
        peer.session.on_input(data[:cut])
        peer.session.on_input(data[cut:])
        first, second, third = peer.messages(stream)
        assert (first.topic, first.text, first.headers, first.row) == ("é/t", "ü" * 200, {"a": "ß", "": ""}, True)
        assert (second.offset, second.headers, second.matches, second.row) == (None, {}, [], False)
        assert (third.offset, third.redelivered) == (300, True)
        assert (third.matches, third.payloads) == (["x", "y"], {"x": {"to": 1}})


def test_garbage_raises_nothing_but_the_clients_own_error():
    source = random.Random(1)
    refused = 0
    for _ in range(3000):
        peer = Peer()
        peer.subscribe()
        fields = bytes(source.choice([0, 1, 2, 3, 0x80, 0xFF]) for _ in range(source.randrange(16)))
        try:
            peer.session.on_input(frame(source.randrange(23), fields))
        except SluiceError:
            refused += 1
    assert 1000 < refused < 3000


def test_another_kind_of_server_is_named_at_once():
    session = Session(True, lambda: None)
    session.on_connected()
    with fails(Code.PROTOCOL_ERROR, "not a Sluice broker"):
        session.on_input(b"HTTP/1.1 400")


def test_events_share_frames_within_the_brokers_limits():
    peer = Peer()
    for _ in range(5000):
        peer.session.publish(event())
    assert peer.frames() == [
        frame(wire.PUBLISH, number(1), event() * 4096),
        frame(wire.PUBLISH, number(4097), event() * 904),
    ]

    peer = Peer(max_frame=1024)
    for size in [100] * 30 + [1003]:
        peer.session.publish(event(b"x" * size))
    assert max(map(len, peer.frames())) <= 4 + 1024
    with fails(Code.TOO_LARGE, "1009 bytes"):
        peer.session.publish(event(b"x" * 1004))
    with fails(Code.TOO_LARGE):
        peer.session.subscribe(subscribe_spec("#", now=NOW), "x" * 1024)
    assert not peer.session.inbound.streams


def test_without_credit_only_acknowledgements_pass():
    peer = Peer(credit=1)
    message = peer.queued_message()
    peer.session.publish(event())
    assert len(peer.frames()) == 1
    peer.session.publish(event())
    peer.session.delete("x")
    message.ack()
    assert peer.frames() == [frame(wire.SETTLE, number(0), number(7), number(0))]
    peer.say(wire.ACK, 1, 7)
    assert [each[4] for each in peer.frames()] == [wire.PUBLISH, wire.DELETE]


def test_the_send_buffer_is_bounded():
    peer = Peer()
    count = 0
    while not peer.session.queue.is_full:
        peer.session.publish(event(b"x" * 1019))
        count += 1
    assert count == 1024
    woken = []
    peer.session.queue.waiters.add(lambda: woken.append(True))
    peer.output()
    assert woken
    assert not peer.session.queue.is_full


def test_a_refusal_reaches_either_its_caller_or_the_next_flush():
    peer = Peer()
    batch = peer.session.publish(event())
    batch.awaited[1] = None
    peer.session.publish(event())
    peer.output()
    peer.say(wire.REFUSED, 1, then=failure(Code.FORBIDDEN))
    assert batch.awaited[1].code is Code.FORBIDDEN
    assert peer.session.take_failure() is None
    peer.say(wire.REFUSED, 2, then=number(99) + failure(Code.OTHER, retryable=True)[1:])
    refusal = peer.session.take_failure()
    assert (refusal.code, refusal.retryable) == (Code.OTHER, True)
    assert peer.session.take_failure() is None


def test_a_new_connection_restores_then_resends_then_goes_on():
    peer = Peer()
    stream = peer.subscribe("a = 1")
    peer.session.publish(event(b"1"))
    peer.output()
    peer.say(wire.ACK, 1, 0)
    peer.session.publish(event(b"2"))
    peer.session.replace(stream, "a = 2")
    peer.session.publish(event(b"3"))
    peer.output()
    peer.session.on_disconnected(LOST)
    peer.session.publish(event(b"4"))
    expected = [
        subscribe_frame(0, "a = 1"),
        frame(wire.PUBLISH, number(2), event(b"2")),
        subscribe_frame(0, "a = 2"),
        frame(wire.PUBLISH, number(3), event(b"3")),
        frame(wire.PUBLISH, number(4), event(b"4")),
    ]
    peer.connect()
    assert peer.frames() == expected
    peer.reconnect()
    assert peer.frames() == expected
    peer.say(wire.CONFIRMED, 0)
    assert [each.kind for each in peer.session.notices] == ["disconnected", "disconnected", "reconnected"]


def test_events_that_ended_a_connection_for_good_reason_are_not_sent_again():
    peer = Peer()
    peer.session.publish(event())
    peer.output()
    peer.reconnect(SluiceError("too large", Code.TOO_LARGE))
    assert peer.frames() == []
    assert peer.session.take_failure().code is Code.TOO_LARGE


def test_reconnecting_backs_off_and_starts_over_after_a_success():
    peer = Peer()
    assert [peer.session.on_disconnected(LOST) for _ in range(8)] == [0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 2, 2]
    peer.connect()
    assert peer.session.on_disconnected(LOST) == 0.05


@pytest.mark.parametrize(("reconnects", "code"), [(False, Code.DISCONNECTED), (True, Code.UNAUTHENTICATED)])
def test_a_client_that_gives_up_fails_everything(reconnects, code):
    peer = Peer(reconnects)
    stream = peer.subscribe()
    sent = peer.session.publish(event())
    peer.output()
    unsent = peer.session.delete("x")
    assert peer.session.on_disconnected(SluiceError("no", code, retryable=True)) is None
    assert [sent.error.code, unsent.error.code, stream.error.code] == [code] * 3
    with fails(code):
        peer.session.publish(event())


@pytest.mark.parametrize(
    ("options", "flag", "key"), [({"since": timedelta(hours=1)}, 2, 5), ({"last_values": True}, 4, 9)]
)
def test_a_replay_resumes_after_its_last_flagged_event_in_that_events_epoch(options, flag, key):
    peer = Peer(epoch=5)
    stream = peer.subscribe(**options)
    peer.session.on_input(stored(10, flag) + stored(11, 0))
    for epoch in (6, 7):
        peer.reconnect(epoch=epoch)
        assert peer.frames() == [subscribe_frame(0, "", option(key, number(11)), option(2, number(5)))]
    assert [each.offset for each in peer.messages(stream)] == [10, 11]


def test_a_replay_until_now_resumes_with_the_limit_that_the_broker_gave():
    peer = Peer()
    peer.subscribe(since="earliest", until="now")
    peer.say(wire.BOUNDED, 0, 42)
    peer.reconnect()
    assert peer.frames() == [subscribe_frame(0, "", option(5, number(0)), option(15, number(0) + number(42)))]


def test_a_completed_replay_keeps_its_messages_and_is_not_restored():
    peer = Peer()
    stream = peer.subscribe(since="earliest", until="now")
    peer.session.on_input(stored(1, 2))
    peer.say(wire.COMPLETED, 0)
    peer.reconnect()
    assert peer.frames() == []
    assert (len(peer.messages(stream)), stream.has_ended, stream.error) == (1, True, None)


def test_a_subscription_that_cannot_be_restored_ends_with_the_reason():
    peer = Peer()
    stream = peer.subscribe(spec=join_spec("q", 0, False))
    peer.reconnect()
    peer.output()
    peer.say(wire.REJECTED, 0, then=failure(Code.NOT_FOUND))
    assert stream.error.code is Code.NOT_FOUND


def test_a_subscription_that_was_closed_meanwhile_is_not_made_on_the_next_connection():
    peer = Peer()
    stream, request = peer.session.subscribe(subscribe_spec("#", now=NOW, durable="d"), "")
    peer.output()
    leaving = peer.session.unsubscribe(stream)
    peer.reconnect()
    assert peer.frames() == []
    assert request.done
    assert leaving.done


def test_a_message_is_settled_once_and_only_on_its_own_connection():
    peer = Peer()
    stream = peer.subscribe(group="g")
    peer.session.on_input(stored(1) + stored(2) + stored(3))
    first, second, third = peer.messages(stream)
    for call in (first.extend, first.nack, first.ack):
        call()
    assert peer.frames() == [frame(wire.SETTLE, bytes([0, 1, 2, 0, 1, 1]))]

    second.ack()
    peer.session.on_input(stored(4))
    peer.reconnect()
    assert [each[4] for each in peer.frames()] == [wire.SUBSCRIBE]
    peer.say(wire.CONFIRMED, 0)
    third.ack()
    with fails(Code.DISCONNECTED):
        peer.session.step(third, [], is_awaited=True)
    assert peer.frames() == []
    assert peer.messages(stream) == []
    assert peer.session.inbound.size == 0


@pytest.mark.parametrize("was_sent", [True, False])
def test_a_step_is_never_sent_again(was_sent):
    peer = Peer()
    message = peer.queued_message()
    step = peer.session.step(message, [event()], is_awaited=True)
    message.ack()
    if was_sent:
        assert peer.frames() == [frame(wire.STEP, number(step.id), number(0), number(7), event())]
    peer.reconnect()
    assert [each[4] for each in peer.frames()] == [wire.SUBSCRIBE]
    assert step.error.code is Code.DISCONNECTED
    assert not peer.session.steps


@pytest.mark.parametrize(
    ("code", "is_awaited", "is_given_back"),
    [(Code.BACKLOG_FULL, False, True), (Code.BACKLOG_FULL, True, False), (Code.CONFLICT, False, False)],
)
def test_a_refused_step_of_map_gives_its_message_back(code, is_awaited, is_given_back):
    peer = Peer()
    step = peer.session.step(peer.queued_message(), [event()], is_awaited)
    peer.output()
    peer.say(wire.STEPPED, step.id, then=failure(code))
    assert step.error.code is code
    assert peer.frames() == [frame(wire.SETTLE, bytes([0, 7, 1]))] * is_given_back


def test_too_many_results_leave_the_message_unsettled():
    peer = Peer()
    message = peer.queued_message()
    with fails(Code.TOO_LARGE, "4097 results"):
        peer.session.step(message, [event()] * 4097, is_awaited=True)
    message.nack()
    assert [each[4] for each in peer.frames()] == [wire.SETTLE]


def test_an_older_broker_is_sent_nothing_that_it_does_not_know():
    peer = Peer(is_new=False)
    stream = peer.subscribe(group="g")
    peer.session.on_input(stored(1))
    (message,) = peer.messages(stream)
    for call in (
        message.extend,
        lambda: peer.session.step(message, [], is_awaited=True),
        lambda: peer.subscribe(filter_set="s"),
        lambda: peer.subscribe(since=1, until=2),
        lambda: peer.subscribe(spec=join_spec("q", 0, False)),
    ):
        with fails(Code.UNSUPPORTED, "too old"):
            call()
    assert peer.frames() == []


def test_reading_pauses_at_2_mib_or_at_64_while_an_answer_is_due():
    peer = Peer()
    stream = peer.subscribe()

    def mebibytes_until_paused():
        count = 0
        while peer.is_read():
            peer.session.on_input(stored(0, body=bytes(1 << 20)))
            count += 1
        return count

    assert mebibytes_until_paused() == 2
    peer.session.publish(event())
    peer.output()
    assert mebibytes_until_paused() == 62
    assert len(peer.messages(stream)) == 64
    assert peer.is_read()


def test_three_silent_intervals_end_a_connection_unless_it_is_not_being_read():
    peer = Peer()
    stream = peer.subscribe()
    peer.session.on_input(stored(0, body=bytes(2 << 20)))
    for _ in range(10):
        peer.output()
        peer.session.on_tick()
    assert peer.frames() == [frame(wire.HEARTBEAT)]
    peer.messages(stream)
    assert peer.is_read()
    for _ in range(3):
        peer.session.on_tick()
    with fails(Code.TIMEOUT, "heart-beats"):
        peer.session.on_tick()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"durable": "a", "group": "b"}, "only one"),
        ({"since": 0, "last_values": True}, "only one"),
        ({"window": 5}, "window needs"),
        ({"group": "g", "window": -1}, "not -1"),
        ({"until": "now"}, "until needs"),
        ({"payloads": True}, "payloads needs"),
        ({"since": "7d"}, "timedelta"),
        ({"since": -1}, "-1 is not"),
        ({"since": datetime(2026, 1, 1)}, "time zone"),
    ],
)
def test_options_that_cannot_be_meant_are_refused(options, words):
    with pytest.raises(ValueError, match=words):
        subscribe_spec("#", now=NOW, **options)


def test_a_body_is_parsed_as_the_standard_library_does():
    for body in (b'{"a":1}', b' {"a":1}', b'{"a":1}\r\n', b'\xef\xbb\xbf{"a":1}'):
        assert wire.json_value(body) == {"a": 1}
    for body in (b"", b"1 2", b"{"):
        with pytest.raises(ValueError, match="line 1"):
            wire.json_value(body)
