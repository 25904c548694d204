"""The client of Sluice, a publish/subscribe broker whose subscriptions are filters on an event's content.

`Client` publishes and subscribes, and `Admin` manages filter sets, queues and rules.
`AsyncClient` and `AsyncAdmin` have the same calls for asyncio.
"""

from ._admin import Admin
from ._async_admin import AsyncAdmin
from ._blocking import Client, Subscription
from ._client import AsyncClient
from ._errors import Code, SluiceError
from ._records import Bridge, Filter, FilterSet, LoadResult, PutResult, Queue, QueuedEvent, QueueSettings, Rule
from ._subscription import AsyncSubscription
from ._values import Event, Message, Notice

__version__ = "0.1.0.dev0"

__all__ = [
    "Admin",
    "AsyncAdmin",
    "AsyncClient",
    "AsyncSubscription",
    "Bridge",
    "Client",
    "Code",
    "Event",
    "Filter",
    "FilterSet",
    "LoadResult",
    "Message",
    "Notice",
    "PutResult",
    "Queue",
    "QueueSettings",
    "QueuedEvent",
    "Rule",
    "SluiceError",
    "Subscription",
]
