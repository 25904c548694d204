"""A bridge between two real brokers."""

from faces import fails, take

from sluice import Code


def test_a_bridge_is_made_brings_events_and_is_deleted(face, admin, client, own_broker, name):
    url = f"sluice://{own_broker.address}/far"
    events = client.subscribe(name)
    assert admin.create_bridge(name, source=url, into=name, where="n > 1").source == url

    far = face.client(own_broker.address)
    for n in [1, 2]:
        far.publish("far", {"n": n})
    assert [event.json() for event in take(events, 1)] == [{"n": 2}]
    assert name in [bridge.name for bridge in admin.bridges()]

    assert admin.delete_bridge(name) == []
    with fails(Code.NOT_FOUND):
        admin.get_bridge(name)
