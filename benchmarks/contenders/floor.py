"""Bare aiohttp and orjson, with no checks: about the least that a Python client can cost."""

from uuid import uuid4

import aiohttp
import orjson
import pybase64

SLICE = 3 * 128 * 1024
HEADERS = {"Content-Type": "application/json", "A2A-Version": "1.0"}


def request(method, part):
    message = {"messageId": str(uuid4()), "role": "ROLE_USER", "parts": [part]}
    return orjson.dumps({"jsonrpc": "2.0", "id": "1", "method": method, "params": {"message": message}})


class Client:
    async def connect(self, url):
        self._http, self._url = aiohttp.ClientSession(), url

    async def send(self, text):
        return await self._ask(request("SendMessage", {"text": text}), HEADERS)

    async def send_file(self, data):
        before, after = request("SendMessage", {"raw": "*"}).split(b"*")
        length = len(before) + (len(data) + 2) // 3 * 4 + len(after)

        async def body():
            yield before
            for start in range(0, len(data), SLICE):
                yield pybase64.b64encode(memoryview(data)[start : start + SLICE])
            yield after

        return await self._ask(body(), HEADERS | {"Content-Length": str(length)})

    async def _ask(self, body, headers):
        async with self._http.post(self._url, data=body, headers=headers) as reply:
            return orjson.loads(await reply.read())["result"]["task"]["artifacts"][0]["parts"][0]["text"]

    async def stream(self, text, _mode=None):
        body, texts, rest = request("SendStreamingMessage", {"text": text}), [], b""
        async with self._http.post(self._url, data=body, headers=HEADERS) as reply:
            async for chunk in reply.content.iter_any():
                *events, rest = (rest + chunk).split(b"\n\n")
                for event in events:
                    if update := orjson.loads(event[6:])["result"].get("artifactUpdate"):
                        texts.append(update["artifact"]["parts"][0]["text"])
        return "".join(texts)
