"""A proxy that knows no protocol. To it, a call is whatever a client says after being answered."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from yokemail.sandbox import HOST
from yokemail.sandbox.network import Network

Passes = Callable[[], bool]  # False drops the connection instead
# Called as each call starts. Returns whether it passes, or what to ask when its answer comes.
Watcher = Callable[[str, bytes], bool | Passes]


class Proxy:
    def __init__(self, network: Network, name: str, port: int, tls: bool, delay: float = 0) -> None:
        self.watch: Watcher = lambda name, data: True
        self._network, self._name, self._target = network, name, port
        self._tls, self._delay = tls, delay
        context = network.server_tls if tls else None
        self.port = network.listen(asyncio.start_server(self._serve, HOST, ssl=context))

    async def _serve(self, client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        context = self._network.client_tls if self._tls else None
        server, to_server = await asyncio.open_connection(HOST, self._target, ssl=context)
        answered = True
        passes: Any = True

        async def asks(data: bytes) -> bool:
            nonlocal answered, passes
            if answered:
                answered = False
                passes = await asyncio.to_thread(self.watch, self._name, data)
            return bool(passes)

        async def answers(data: bytes) -> bool:
            nonlocal answered, passes
            if callable(passes):
                passes = await asyncio.to_thread(passes)
            answered = True
            return bool(passes)

        await asyncio.sleep(self._delay * (2 if self._tls else 1))  # the handshakes' round trips
        pumps = [self._pump(client, to_server, asks), self._pump(server, to_client, answers)]
        tasks = [asyncio.create_task(pump) for pump in pumps]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.sleep(self._delay)
        finally:
            for task in tasks:
                task.cancel()
            to_client.transport.abort()
            to_server.transport.abort()

    async def _pump(
        self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, ok: Any
    ) -> None:
        with suppress(OSError):
            while (data := await source.read(1 << 18)) and await ok(data):
                if self._delay:
                    self._network.loop.call_later(self._delay / 2, sink.write, data)
                else:
                    sink.write(data)
                    await sink.drain()
