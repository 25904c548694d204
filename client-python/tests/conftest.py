import contextlib
import uuid

import pytest
from brokers import Broker
from faces import AsyncioFace, BlockingFace

HISTORY = "--retain", "kept/#=1h", "--keep-last", "last/#=key"


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("broker"), *HISTORY, "--max-frame", "1m") as running:
        yield running


@pytest.fixture
def own_broker(tmp_path):
    """For a test that kills it."""
    with Broker(tmp_path, *HISTORY) as running:
        yield running


@pytest.fixture(params=[BlockingFace, AsyncioFace], ids=["blocking", "asyncio"])
def face(request):
    with contextlib.ExitStack() as stack:
        yield request.param(stack)


@pytest.fixture
def client(face, broker):
    return face.client(broker.address)


@pytest.fixture
def admin(face, broker):
    return face.admin(broker.address)


@pytest.fixture
def name():
    """A topic, set or queue that no other test uses."""
    return f"n{uuid.uuid4().hex[:12]}"


def pytest_sessionfinish(session):
    if session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
