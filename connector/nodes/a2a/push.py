"""The `task` operations on push configurations."""

from connector.a2a.model import Json, PushConfig
from connector.a2a.wire.reading import read_push_configs
from connector.a2a.wire.writing import Verb
from connector.errors import ConnectorError, invalid
from connector.items import Item
from connector.net.urls import parse_url
from connector.nodes.a2a.call import AgentRead


class _PushCall(AgentRead):
    async def configs(self, verb: Verb, config_id: str | None) -> list[PushConfig]:
        config = PushConfig(self.parameters["taskId"], config_id)
        return self.read(await self.ask(lambda dialect: dialect.push(verb, config)))

    def read(self, response: Json) -> list[PushConfig]:
        return read_push_configs(response.get("result"), self.parameters["taskId"])

    async def config_id(self) -> str | None:
        """1.0 always needs a configuration's id, so the task's only one is looked up."""
        config_id: str | None = self.parameters["configId"]
        if config_id or not self.agent.dialect.needs_push_config_id:
            return config_id
        configs = await self.configs("list_push", None)
        if len(configs) > 1:
            raise invalid("configId", f"is needed, since the task has {len(configs)} push configurations")
        return self.first(configs).id

    def first(self, configs: list[PushConfig]) -> PushConfig:
        if not configs:
            raise ConnectorError("remote_error", "The task has no such push configuration", "Set one first.")
        return configs[0]

    def to_item(self, config: PushConfig) -> Item:
        return self.item({"taskId": config.task_id, "configId": config.id, "url": config.url})


class SetConfig(_PushCall):
    """Creates or replaces a task's push configuration."""

    async def follow(self) -> list[Item]:
        given = self.parameters
        parse_url(given["pushUrl"], "pushUrl")
        # With an id, a repeat replaces the configuration. The task's own is what the SDKs choose too.
        config = PushConfig(given["taskId"], given["configId"] or given["taskId"], given["pushUrl"], given["pushToken"])
        stored = self.read(await self.ask(lambda dialect: dialect.set_push(config)))
        return [self.to_item(stored[0] if stored else config)]

    def secrets(self) -> list[str]:
        return [*super().secrets(), self.parameters["pushToken"] or ""]


class GetConfig(_PushCall):
    """Fetches one push configuration of a task."""

    async def follow(self) -> list[Item]:
        return [self.to_item(self.first(await self.configs("get_push", await self.config_id())))]


class GetConfigs(_PushCall):
    """Lists a task's push configurations."""

    async def follow(self) -> list[Item]:
        return list(map(self.to_item, await self.configs("list_push", None)))


class DeleteConfig(_PushCall):
    """Deletes one push configuration of a task."""

    async def follow(self) -> list[Item]:
        await self.configs("delete_push", await self.config_id() or self.parameters["taskId"])
        return [self.item({"deleted": True})]
