"""TLS and users, with a real broker."""

import ssl
import subprocess
from types import SimpleNamespace

import pytest
from brokers import Broker, run_sluice
from faces import bodies, fails

import sluice
from sluice import Code

PASSWORD = "pässword: 1"


def certify(folder, name, *options):
    """Makes NAME.pem and NAME.key."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-days", "2", "-out", f"{name}.pem", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secured")
    certify(folder, "ca", "-addext", "keyUsage=critical,keyCertSign")
    signed = "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"
    certify(folder, "broker", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    certify(folder, "shop", *signed)
    users = folder / "users.txt"
    run_sluice("passwd", users, "shop", "--publish", "orders/#", "--subscribe", "orders/#", stdin=PASSWORD)
    token = run_sluice("passwd", users, "root", "--admin", "--token")
    options = "--users", users, "--tls-cert", folder / "broker.pem", "--tls-key", folder / "broker.key"
    with Broker(folder, *options) as broker:
        yield SimpleNamespace(folder=folder, ca=folder / "ca.pem", token=token, options=options, broker=broker)


def test_a_user_logs_in_over_tls_and_keeps_to_its_rights(face, site, name):
    client = face.client(site.broker.address, user="shop", password=PASSWORD, tls=site.ca)
    subscription = client.subscribe("orders/#")
    with fails(Code.FORBIDDEN):
        client.publish("prices", 0)
    client.send("prices", 0)
    client.send("orders/eu", ["x" * 3_000_000])
    with fails(Code.FORBIDDEN):
        client.flush()
    client.flush()
    assert bodies(subscription, 1) == [["x" * 3_000_000]]


def test_management_obeys_the_same_users(face, site, name):
    root = face.admin(site.broker.address, token=site.token, tls=str(site.ca))
    shop = face.admin(site.broker.address, user="shop", password=PASSWORD, tls=site.ca)
    assert shop.create_queue(name, topic="orders/x").owner == "shop"
    with fails(Code.FORBIDDEN):
        shop.create_queue(f"{name}-other", topic="prices")
    assert shop.load_filters(name, [sluice.Filter(1, "n = 1", "orders/x")]).loaded == 1
    face.client(site.broker.address, token=site.token, tls=site.ca).publish("orders/x", 1)
    assert root.get_queue(name).events == 1


@pytest.mark.parametrize("login", [{}, {"user": "shop", "password": "wrong"}, {"token": "wrong"}])
def test_a_wrong_login_is_refused(face, site, login):
    with fails(Code.UNAUTHENTICATED):
        face.client(site.broker.address, tls=site.ca, **login)
    with fails(Code.UNAUTHENTICATED):
        face.admin(site.broker.address, tls=site.ca, **login).load_filters("s", [sluice.Filter(1, "n = 1")] * 50_000)


def test_the_authority_and_the_host_name_are_verified(face, site):
    for address, tls in [(site.broker.address, True), (f"localhost:{site.broker.port}", site.ca)]:
        with fails(Code.DISCONNECTED, "TLS failed"):
            face.client(address, token=site.token, tls=tls)
        with fails(Code.DISCONNECTED, "TLS failed"):
            face.admin(address, token=site.token, tls=tls).get_set("s")


def test_each_server_of_a_list_is_verified_by_its_own_name(site):
    servers = f"localhost:{site.broker.port},{site.broker.address}"
    with sluice.Client(servers, token=site.token, tls=site.ca) as client:
        client.publish("orders/eu", 1)
    with sluice.Admin(servers, token=site.token, tls=site.ca) as admin:
        assert list(admin.rules()) == []
    with fails(Code.DISCONNECTED, f"localhost:{site.broker.port} (TLS failed"):
        sluice.Client(servers, token=site.token, tls=True)


def test_tls_on_only_one_side_is_named(face, site, broker):
    with pytest.raises(sluice.SluiceError, match="TLS"):
        face.client(site.broker.address, token=site.token)
    with pytest.raises(sluice.SluiceError, match="TLS"):
        face.client(broker.address, tls=site.ca)


def test_a_certificate_is_a_login(face, site, tmp_path):
    context = ssl.create_default_context(cafile=site.ca)
    context.load_cert_chain(site.folder / "shop.pem", site.folder / "shop.key")
    with Broker(tmp_path, *site.options, "--tls-client-ca", site.ca) as broker:
        face.client(broker.address, tls=context).publish("orders/eu", 1)
        assert face.admin(broker.address, tls=context).create_queue("q", topic="orders/#").owner == "shop"


def test_half_a_login_or_a_missing_file_is_refused():
    with pytest.raises(ValueError, match="user with a password"):
        sluice.Admin(user="shop")
    with pytest.raises(ValueError, match=r"nowhere\.pem"):
        sluice.Admin(tls="nowhere.pem")
