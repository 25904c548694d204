"""Live rules and selected columns, with a real broker."""

from datetime import datetime

from brokers import eventually
from faces import fails, take

from sluice import Code


def test_a_rule_is_made_runs_and_is_deleted(admin, client, name):
    statement = f"SELECT n FROM '{name}' ON CHANGE OF n"
    assert admin.create_rule(name, statement).statement == statement
    with fails(Code.CONFLICT):
        admin.create_rule(name, f"SELECT * FROM '{name}'")

    rows = client.subscribe(f"rules/{name}")
    for n in [1, 1, 2]:
        client.publish(name, {"n": n})
    assert [row.json() for row in take(rows, 2)] == [{"n": 1}, {"n": 2}]
    eventually(lambda: admin.get_rule(name).output == 2)
    assert isinstance(admin.get_rule(name).watermark, datetime)
    assert name in [rule.name for rule in admin.rules()]

    admin.delete_rule(name)
    with fails(Code.NOT_FOUND):
        admin.get_rule(name)


def test_a_subscriber_and_a_worker_get_only_their_columns(admin, client, name):
    admin.create_queue(name, topic=name)
    live = client.subscribe(name, "rest", select="n + 1 AS next")
    worker = client.join(name, select="n")
    client.publish(name, {"n": 1, "rest": True})
    assert take(live, 1)[0].json() == {"next": 2}
    assert take(worker, 1)[0].json() == {"n": 1}
