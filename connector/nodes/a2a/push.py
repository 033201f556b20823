"""The `task` operations on push configurations."""

from contextlib import suppress
from dataclasses import replace

from connector.a2a.model import Json, PushConfig
from connector.a2a.wire.reading import read_push_configs
from connector.a2a.wire.writing import Dialect, Request, Verb
from connector.errors import ConnectorError, invalid
from connector.items import Item
from connector.net.faults import Fault
from connector.net.urls import parse_url
from connector.nodes.a2a.call import AgentRead


class _PushCall(AgentRead):
    async def configs(self, verb: Verb, config_id: str | None) -> list[PushConfig]:
        config = PushConfig(self.parameters["taskId"], config_id)
        return self.read(await self.ask(lambda dialect: dialect.push(verb, config)))

    async def all_configs(self) -> list[PushConfig]:
        configs: list[PushConfig] = []
        token, tokens_seen = "", set()

        def request(dialect: Dialect) -> Request:
            first = dialect.push("list_push", PushConfig(self.parameters["taskId"]))
            return replace(first, params=first.params | {"pageToken": token}) if token else first

        while token not in tokens_seen:
            tokens_seen.add(token)
            response = await self.ask(request)
            configs += self.read(response)
            self.context.network.limits.check_item_count(len(configs))
            page = response.get("result")
            token = str(page.get("nextPageToken") or "") if type(page) is dict else ""
        return configs

    def read(self, response: Json) -> list[PushConfig]:
        return read_push_configs(response.get("result"), self.parameters["taskId"])

    async def config_id(self) -> str | None:
        """1.0 always needs a configuration's id, so the task's only one is looked up."""
        config_id: str | None = self.parameters["configId"]
        if config_id or not self.agent.dialect.needs_push_config_id:
            return config_id
        return self.only(await self.all_configs()).id

    def only(self, configs: list[PushConfig]) -> PushConfig:
        if len(configs) > 1:
            raise invalid("configId", f"is needed, since the task has {len(configs)} push configurations")
        return self.first(configs)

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
        if given["pushAuthCredentials"] and not given["pushAuthScheme"]:
            raise invalid("pushAuthScheme", "is needed with pushAuthCredentials", "Name a scheme, such as Bearer.")
        config.auth_scheme, config.auth_credentials = given["pushAuthScheme"], given["pushAuthCredentials"]
        stored = self.read(await self.ask(lambda dialect: dialect.set_push(config)))
        return [self.to_item(stored[0] if stored else config)]

    def secrets(self) -> list[str]:
        return [*super().secrets(), self.parameters["pushToken"] or "", self.parameters["pushAuthCredentials"] or ""]


class GetConfig(_PushCall):
    """Fetches one push configuration of a task."""

    async def follow(self) -> list[Item]:
        config_id = await self.config_id()
        try:
            return [self.to_item(self.first(await self.configs("get_push", config_id)))]
        except Fault:
            # Go's 0.3 server finds a configuration only by its id, though that version lets it be left out.
            listed = []
            with suppress(ConnectorError):
                listed = [] if config_id else await self.all_configs()
            if not listed:
                raise
        return [self.to_item(self.only(listed))]


class GetConfigs(_PushCall):
    """Lists a task's push configurations."""

    async def follow(self) -> list[Item]:
        return list(map(self.to_item, await self.all_configs()))


class DeleteConfig(_PushCall):
    """Deletes one push configuration of a task."""

    async def follow(self) -> list[Item]:
        await self.configs("delete_push", await self.config_id() or self.parameters["taskId"])
        return [self.item({"deleted": True})]
