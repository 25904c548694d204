"""Lets one test, written with blocking calls, drive the asyncio classes too."""

import asyncio
import contextlib
import inspect
import threading

import sluice


class BlockingFace:
    def __init__(self, stack):
        self._stack = stack

    def client(self, address, **options):
        return self._closing(self._new_client(address, **options))

    def admin(self, address, **options):
        return self._closing(self._new_admin(address, **options))

    def _closing(self, resource):
        def close():
            with contextlib.suppress(sluice.SluiceError):
                resource.close()

        self._stack.callback(close)
        return resource

    _new_client = sluice.Client
    _new_admin = sluice.Admin


class AsyncioFace(BlockingFace):
    def __init__(self, stack):
        super().__init__(stack)
        self._loop = asyncio.new_event_loop()
        thread = threading.Thread(target=self._loop.run_forever)
        thread.start()
        stack.callback(self._loop.close)
        stack.callback(thread.join)
        stack.callback(self._loop.call_soon_threadsafe, self._loop.stop)

    def _new_client(self, address, **options):
        client = Awaited(sluice.AsyncClient(address, **options), self._loop)
        client.connect()
        return client

    def _new_admin(self, address, **options):
        return Awaited(sluice.AsyncAdmin(address, **options), self._loop)


class Awaited:
    """Runs each call of its target on an event loop, and waits for the result."""

    def __init__(self, target, loop):
        self._target = target
        self._loop = loop

    def __getattr__(self, name):
        return lambda *args, **kwargs: self._result(getattr(self._target, name)(*args, **kwargs))

    def _result(self, value):
        async def wait():
            try:
                return await value, None
            except Exception as error:
                return None, error

        if inspect.isawaitable(value):
            value, error = asyncio.run_coroutine_threadsafe(wait(), self._loop).result()
            if error is not None:
                raise error
        return Awaited(value, self._loop) if hasattr(value, "__anext__") else value

    def __iter__(self):
        return self

    def __next__(self):
        try:
            return self._result(anext(self._target))
        except StopAsyncIteration:
            raise StopIteration from None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._result(self._target.__aexit__(*error))


@contextlib.contextmanager
def fails(code, words=""):
    """Yields a list, which has the error afterwards."""
    caught = []
    try:
        yield caught
    except sluice.SluiceError as error:
        caught.append(error)
    assert caught, f"expected {code}"
    assert caught[0].code is code, caught[0]
    assert words in str(caught[0])


def take(subscription, count):
    return [subscription.receive(timeout=30) for _ in range(count)]


def bodies(subscription, count):
    return [message.json() for message in take(subscription, count)]
