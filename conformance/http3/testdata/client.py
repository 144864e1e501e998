"""Fetches, downloads, uploads and cancels with aioquic. Arguments: a port, a certificate file, and a path to download."""

import asyncio
import collections
import hashlib
import sys

from aioquic.asyncio import QuicConnectionProtocol, connect
from aioquic.h3.connection import H3_ALPN, ErrorCode, H3Connection
from aioquic.h3.events import DataReceived
from aioquic.quic.configuration import QuicConfiguration


class Client(QuicConnectionProtocol):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.http = H3Connection(self._quic)
        self.events = collections.defaultdict(asyncio.Queue)

    def quic_event_received(self, event):
        for own in self.http.handle_event(event):
            self.events[own.stream_id].put_nowait(own)

    def send(self, path, body=None):
        stream = self._quic.get_next_available_stream_id()
        fields = {":method": "POST" if body else "GET", ":scheme": "https", ":authority": "127.0.0.1", ":path": path}
        self.http.send_headers(stream, [(name.encode(), value.encode()) for name, value in fields.items()], end_stream=not body)
        if body:
            self.http.send_data(stream, body, end_stream=True)
        self.transmit()
        return stream

    async def call(self, path, body=None):
        events, status, parts = self.events[self.send(path, body)], b"", []
        while True:
            event = await events.get()
            if isinstance(event, DataReceived):
                parts.append(event.data)
            else:
                status = dict(event.headers)[b":status"]
            if event.stream_ended:
                return status, b"".join(parts)


async def main(port, certificate, path):
    configuration = QuicConfiguration(alpn_protocols=H3_ALPN, cafile=certificate)
    async with connect("127.0.0.1", int(port), configuration=configuration, create_protocol=Client) as client:
        print("fetch:", b" ".join(await client.call("/hello?a")).decode())
        _, content = await client.call(path)
        print("download:", len(content), hashlib.sha256(content).hexdigest())
        print("upload:", b" ".join(await client.call("/digest", content)).decode())
        stream = client.send("/endless")
        await client.events[stream].get()
        client._quic.stop_stream(stream, ErrorCode.H3_REQUEST_CANCELLED)
        print("cancel:", b" ".join(await client.call("/cancelled")).decode())


asyncio.run(main(*sys.argv[1:]))
