"""The official Python client, made once and reused, with its tracing off."""

import os
from uuid import uuid4

os.environ["OTEL_INSTRUMENTATION_A2A_SDK_ENABLED"] = "false"

import httpx
from a2a.client import ClientConfig, ClientFactory
from a2a.types import Message, Part, Role, SendMessageRequest


def request(part):
    return SendMessageRequest(message=Message(message_id=str(uuid4()), role=Role.ROLE_USER, parts=[part]))


class Client:
    library = httpx

    async def connect(self, url):
        http = self.library.AsyncClient(timeout=None, trust_env=False)
        self._blocking = await ClientFactory(ClientConfig(streaming=False, httpx_client=http)).create_from_url(url)
        self._streaming = await ClientFactory(ClientConfig(streaming=True, httpx_client=http)).create_from_url(url)

    async def send(self, text):
        return await self._ask(Part(text=text))

    async def send_file(self, data):
        return await self._ask(Part(raw=data))

    async def _ask(self, part):
        (response,) = [one async for one in self._blocking.send_message(request(part))]
        return response.task.artifacts[0].parts[0].text

    async def stream(self, text, _mode=None):
        responses = self._streaming.send_message(request(Part(text=text)))
        updates = (one.artifact_update async for one in responses if one.HasField("artifact_update"))
        return "".join([update.artifact.parts[0].text async for update in updates])
