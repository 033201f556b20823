"""Detects whether an agent is at a URL, and its protocol version, by asking for a task with a made-up id."""

from dataclasses import replace

from yarl import URL

from connector.a2a.discovery.candidates import Candidate, Evidence, ProbeResult
from connector.a2a.discovery.target import Target
from connector.a2a.endpoint import Endpoint
from connector.a2a.exchange import Exchange
from connector.a2a.ids import new_id
from connector.a2a.quirks.servers import encodes_files_twice, is_java_rest
from connector.a2a.wire import errors
from connector.a2a.wire.errors import AgentError
from connector.a2a.wire.versions import DEFAULT, probing_order
from connector.errors import ConnectorError, cause_of, copy_error
from connector.net.faults import Fault, is_connect_failure
from connector.net.urls import display_url

_KNOWS_THE_METHOD = (errors.TASK_NOT_FOUND, errors.PUSH_NOT_SUPPORTED, errors.UNSUPPORTED_OPERATION)


class Prober:
    """Probes URLs and remembers the results, for one search for an endpoint."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self.results: dict[tuple[URL, str], ProbeResult | ConnectorError] = {}

    async def first_endpoint(
        self, target: Target, candidates: list[Candidate], card_errors: list[ConnectorError]
    ) -> tuple[Endpoint, Candidate]:
        failures = []
        for candidate in candidates:
            try:
                if endpoint := await self.endpoint_at(candidate):
                    return endpoint, candidate
            except ConnectorError as error:
                failures.append(error)
        if failures or card_errors:
            raise most_useful(failures + card_errors)
        words = next((one.words for one in self.results.values() if isinstance(one, ProbeResult)), "")
        url = display_url(target.endpoint_url or target.url)
        raise ConnectorError(
            "invalid_response" if "not JSON" in words else "remote_error",
            f"No A2A agent was found at {url}. {words.replace(f'{url} answered', 'It answered', 1)}",
            "Check the URL: give the agent's base URL, its endpoint or its card's URL.",
        )

    async def endpoint_at(self, candidate: Candidate) -> Endpoint | None:
        """None if a probe does not show what the candidate needs."""
        version = candidate.version
        if candidate.needs or not version:
            result = await self.probe(candidate.url, candidate.binding, candidate.tenant)
            if result.evidence < candidate.needs:
                return None
            version = version or result.version or DEFAULT
        endpoint = Endpoint(candidate.url, candidate.binding, version, candidate.tenant)
        if endpoint.binding == "rest" and endpoint.dialect.wraps_data:
            said = await self._task_not_found(endpoint)
            return replace(endpoint, encodes_twice=encodes_files_twice(said), is_java_rest=is_java_rest(said))
        return endpoint

    async def _task_not_found(self, endpoint: Endpoint) -> object:
        """The body of the agent's error for an unknown task, which shows its SDK."""
        try:
            await self._exchange.ask(endpoint, endpoint.dialect.probe(new_id()))
        except ConnectorError as error:
            if error.code == "unreachable" and not is_connect_failure(error):
                raise copy_error(error, accepted=False) from None  # it is busy, and a wrong guess would be cached
            return error.details
        return None

    async def probe(self, url: URL, binding: str, tenant: str | None = None) -> ProbeResult:
        """Raises what stops a probe from telling anything: no connection, a refused credential, a busy server."""
        if (url, binding) not in self.results:
            try:
                self.results[url, binding] = await self._try_versions(url, binding, tenant)
            except ConnectorError as error:
                # Whatever became of the probe, the request that it was made for has not left.
                self.results[url, binding] = copy_error(error, accepted=False) if isinstance(error, Fault) else error
        result = self.results[url, binding]
        if isinstance(result, ConnectorError):
            raise result
        return result

    async def _try_versions(self, url: URL, binding: str, tenant: str | None) -> ProbeResult:
        """The first version whose method is known decides."""
        results = []
        for version in probing_order(binding, url.raw_path):
            result = await self._ask(Endpoint(url, binding, version, tenant))
            if result.version or (binding == "jsonrpc" and not result.evidence):
                return result
            results.append(result)
        return max(results, key=lambda one: one.evidence)

    async def _ask(self, endpoint: Endpoint) -> ProbeResult:
        try:
            response = await self._exchange.ask(endpoint, endpoint.dialect.probe(new_id()))
        except Fault as fault:
            if fault.code in ("unreachable", "remote_auth"):
                raise
            if isinstance(fault, AgentError):
                version = endpoint.version if fault.rpc_code in _KNOWS_THE_METHOD else None
                return ProbeResult(Evidence.AGENT, version, cause_of(fault))
            absent = fault.code == "invalid_response" or fault.status in (404, 405, 501)
            return ProbeResult(Evidence.NONE if absent else Evidence.SOMETHING, None, cause_of(fault))
        if "jsonrpc" in response:
            return ProbeResult(Evidence.AGENT, endpoint.version, "It answered with a result")
        return ProbeResult(Evidence.SOMETHING, None, "It answered with JSON that is not the protocol's")


def most_useful(failures: list[ConnectorError]) -> ConnectorError:
    """The first error, unless a later one shows an agent that only needs the right credential."""
    refused = [error for error in failures if error.code == "remote_auth"]
    return failures[0] if failures[0].code == "forbidden_target" or not refused else refused[0]
