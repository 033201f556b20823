"""Asks a place about a task that cannot exist. That shows whether an agent is there, and its version, harmlessly."""

from dataclasses import replace
from typing import NamedTuple

from yarl import URL

from connector.a2a.discovery.candidates import Candidate, Evidence
from connector.a2a.endpoint import Endpoint
from connector.a2a.exchange import Exchange
from connector.a2a.ids import new_id
from connector.a2a.model import PushConfig
from connector.a2a.wire import errors
from connector.a2a.wire.errors import AgentError
from connector.a2a.wire.writing import Request
from connector.errors import ConnectorError, cause_of, copy_error
from connector.net.faults import Fault, is_connect_failure

_KNOWS_THE_METHOD = (errors.TASK_NOT_FOUND, errors.PUSH_NOT_SUPPORTED, errors.UNSUPPORTED_OPERATION)
_ASSUMED = "0.3"
_PYTHON_SDK_NOT_FOUND = {"message": "Task not found"}


class ProbeResult(NamedTuple):
    evidence: Evidence
    version: str | None
    words: str
    """What the place answered."""


class Prober:
    """Remembers what it saw, so it lasts only as long as one search for a endpoint."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self.results: dict[tuple[URL, str], ProbeResult | ConnectorError] = {}

    async def endpoint_at(self, candidate: Candidate) -> Endpoint | None:
        """None if a probe does not show what the candidate needs."""
        version = candidate.version
        if candidate.needs or not version:
            sighting = await self.probe(candidate.url, candidate.binding, candidate.tenant)
            if sighting.evidence < candidate.needs:
                return None
            version = version or sighting.version or _ASSUMED
        endpoint = Endpoint(candidate.url, candidate.binding, version, candidate.tenant)
        if endpoint.binding == "rest" and version != "1.0" and await self._is_python_sdk(endpoint):
            return replace(endpoint, encodes_twice=True)
        return endpoint

    async def _is_python_sdk(self, endpoint: Endpoint) -> bool:
        """No card says how files are encoded, but that SDK has its own way to say that it knows no such task."""
        try:
            await self._exchange.ask(endpoint, _question(endpoint))
        except ConnectorError as error:
            if error.code == "unreachable" and not is_connect_failure(error):
                raise copy_error(error, accepted=False) from None  # it is busy, and a wrong guess would be cached
            return bool(error.details == _PYTHON_SDK_NOT_FOUND)
        return False

    async def probe(self, url: URL, binding: str, tenant: str | None = None) -> ProbeResult:
        """Raises what stops a probe from telling anything: no connection, a refused credential, a busy server."""
        if (url, binding) not in self.results:
            try:
                self.results[url, binding] = await self._look(url, binding, tenant)
            except ConnectorError as error:
                # Whatever became of the probe, the request that it was made for has not left.
                self.results[url, binding] = copy_error(error, accepted=False) if isinstance(error, Fault) else error
        seen = self.results[url, binding]
        if isinstance(seen, ConnectorError):
            raise seen
        return seen

    async def _look(self, url: URL, binding: str, tenant: str | None) -> ProbeResult:
        """The first version whose method is known decides."""
        sightings = []
        for version in _versions_to_ask(url, binding):
            sighting = await self._ask(Endpoint(url, binding, version, tenant))
            if sighting.version or (binding == "jsonrpc" and not sighting.evidence):
                return sighting
            sightings.append(sighting)
        return max(sightings, key=lambda one: one.evidence)

    async def _ask(self, endpoint: Endpoint) -> ProbeResult:
        try:
            response = await self._exchange.ask(endpoint, _question(endpoint))
        except Fault as fault:
            if fault.code in ("unreachable", "remote_auth"):
                raise
            return _sighting(fault, endpoint)
        if "jsonrpc" in response:
            return ProbeResult(Evidence.AGENT, endpoint.version, "It answered with a result")
        return ProbeResult(Evidence.SOMETHING, None, "It answered with JSON that is not the protocol's")


def _versions_to_ask(url: URL, binding: str) -> tuple[str, ...]:
    if binding == "jsonrpc":
        return "1.0", "0.3", "0.1"
    # Below `/v1` both have the same paths, and only 1.0 refuses a request for the other version.
    return ("0.3", "1.0") if url.raw_path.rstrip("/").endswith("/v1") else ("1.0", "0.3")


def _question(endpoint: Endpoint) -> Request:
    """0.1 shares `tasks/get` with 0.2 and 0.3, so those are asked something that it lacks."""
    task_id = new_id()
    if endpoint.binding == "jsonrpc" and endpoint.version == "0.3":
        return endpoint.dialect.push("get_push", PushConfig(task_id))
    return endpoint.dialect.task("get", task_id)


def _sighting(fault: Fault, endpoint: Endpoint) -> ProbeResult:
    if isinstance(fault, AgentError):
        return ProbeResult(
            Evidence.AGENT, endpoint.version if fault.rpc_code in _KNOWS_THE_METHOD else None, cause_of(fault)
        )
    absent = fault.code == "invalid_response" or fault.status in (404, 405, 501)
    return ProbeResult(Evidence.NONE if absent else Evidence.SOMETHING, None, cause_of(fault))
