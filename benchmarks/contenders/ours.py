"""The public API, with validation, retries and limits as they are by default."""

from connector import Connector


class Client:
    async def connect(self, url):
        self._connector, self._url = Connector(), url

    async def send(self, text):
        return (await self._connector.send(self._url, text, wait_mode="blocking")).text

    async def send_file(self, data):
        return (await self._connector.send(self._url, files=[data], wait_mode="blocking")).text

    async def stream(self, text, mode=None):
        """By default `send`, which streams and assembles. `deltas` reads every event; other modes are the node's."""
        if mode is None:
            return (await self._connector.send(self._url, text)).text
        if mode == "deltas":
            async with self._connector.stream(self._url, text) as events:
                return "".join([event.delta async for event in events])
        parameters = {"operation": "sendSubscribe", "agentUrl": self._url, "message": text, "streamProcessing": mode}
        items = await self._connector.execute("a2a", parameters)
        return "".join([item["json"]["delta" if mode == "all" else "text"] for item in items])

    async def send_batch(self, texts):
        parameters = [{"agentUrl": self._url, "message": text, "waitMode": "blocking"} for text in texts]
        return [item["json"]["text"] for item in await self._connector.execute("a2a", parameters)]
