"""Lists of servers, and the choice among them, with no sockets."""

import pytest

from sluice import Code, SluiceError
from sluice._endpoint import Servers
from sluice._race import Race


def servers(text):
    return Servers.of(text, None, None, None, False)


THREE = servers("a:1,b:2,c:3")
A, B, C = THREE.endpoints
REFUSED = SluiceError("refused", Code.DISCONNECTED, retryable=True)
SILENT = SluiceError("silent", Code.TIMEOUT, retryable=True)


def test_a_list_is_tidied(monkeypatch):
    assert str(servers(" a:1, b ,[::1]:2,a:1")) == "a:1,b:7373,[::1]:2"
    monkeypatch.setenv("SLUICE_SERVER", "a:1,b:2,c:3")
    assert servers(None) == THREE
    assert (str(THREE.after(B)), str(THREE.starting_with(B))) == ("c:3,a:1,b:2", "b:2,c:3,a:1")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("a:1,", "empty item"),
        ("a:1, ,b", "empty item"),
        ("a:1,b:0", "'b:0' is not"),
        ("a:1,http://b:2", "no scheme"),
        ("a:1,::1:7373", "IPv6 address in brackets"),
        (["a:1", "b:2"], "with commas"),
    ],
)
def test_a_bad_list_names_its_fault(text, fault):
    with pytest.raises((ValueError, TypeError), match=fault):
        servers(text)


def test_a_silent_server_delays_the_next_a_little():
    race = Race(THREE, 0)
    assert [race.take_due(now) for now in (0, 0.2, 0.25)] == [[A], [], [B]]
    assert race.seconds_until_due(0.25) == 0.25
    assert race.take_due(0.5) == [C]
    assert race.seconds_until_due(0.5) is None


def test_a_dead_server_delays_nothing_and_is_tried_again_until_all_have_failed():
    race = Race(THREE, 0)
    for server in (A, B):
        assert race.take_due(0) == [server]
        assert race.on_failure(server, REFUSED, 0) is None
    assert [race.take_due(now) for now in (0, 0.25)] == [[C], [A, B]]
    loss = race.on_failure(C, SILENT, 10)
    assert (str(loss), loss.code) == ("a:1 (refused), b:2 (refused), c:3 (silent)", Code.DISCONNECTED)


def test_a_relay_is_kept_only_after_the_others_had_a_head_start():
    race = Race(THREE, 0)
    assert race.take_due(0) == [A]
    assert not race.settles_for_relay(A, 0)
    assert [race.take_due(now) for now in (0, 0.25)] == [[B, C], [A]]
    assert race.settles_for_relay(A, 0.25)
    assert Race(servers("a:1"), 0).settles_for_relay(A, 0)


def test_a_refused_login_ends_the_race():
    wrong = SluiceError("wrong password", Code.UNAUTHENTICATED)
    assert Race(THREE, 0).on_failure(A, wrong, 0) is wrong
