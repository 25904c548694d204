"""Qpid Proton with its defaults. Arguments: PORT sub SELECTOR COUNT, or PORT pub BODY..."""

import sys

from proton import Message
from proton.reactor import Selector
from proton.utils import BlockingConnection, LinkDetached

port, action, *rest = sys.argv[1:]
connection = BlockingConnection(f"127.0.0.1:{port}")
try:
    if action == "sub":
        receiver = connection.create_receiver("all", options=Selector(rest[0]))
        print("subscribed", flush=True)
        for _ in range(int(rest[1])):
            message = receiver.receive(timeout=100)
            print((message.properties or {}).get("via", "-"), message.body, flush=True)
            receiver.accept()
    else:
        sender = connection.create_sender("all")
        for body in rest:
            sender.send(Message(body=body, properties={"via": "proton"}))
except LinkDetached as refusal:
    print("refused:", refusal.link.remote_condition.description)
connection.close()
