"""Request and reply, with a real broker."""

import threading

import pytest

import sluice


def test_a_request_gets_its_reply_or_times_out(broker, client, name):
    with pytest.raises(TimeoutError):
        client.request(name, "anyone?", timeout=0.05)

    with sluice.Client(broker.address) as service:
        requests = service.subscribe(name)
        thread = threading.Thread(target=lambda: service.reply(requests.receive(20), {"n": 2}))
        thread.start()
        reply = client.request(name, {"n": 1}, headers={"correlation-id": "a7"}, timeout=20)
        thread.join()

    assert (reply.json(), reply.headers) == ({"n": 2}, {"correlation-id": "a7"})
