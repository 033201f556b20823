"""Name resolution that returns only the addresses that the egress policy allows."""

import socket
from functools import lru_cache

from aiohttp.abc import AbstractResolver, ResolveResult

from connector.errors import ConnectorError
from connector.net.dns import DnsCache
from connector.net.egress import Address, Policy, parse_address

_NUMERIC = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV


@lru_cache(maxsize=1024)
def is_this_machine(address: Address) -> bool:
    if address.is_loopback:
        return True
    try:
        with socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.bind((str(address), 0))  # only our own addresses can be bound; nothing is sent
    except OSError:
        return False
    return True


class PolicyResolver(AbstractResolver):
    """A resolver for aiohttp. `remote_only` also refuses this machine, for a URL that a remote server chose."""

    def __init__(self, policy: Policy, dns: DnsCache, *, remote_only: bool) -> None:
        self._policy = policy
        self._dns = dns
        self._remote_only = remote_only
        self.check_literal = lru_cache(maxsize=1024)(self._check_literal)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        found = [
            ResolveResult(hostname=host, host=address, port=port, family=kind, proto=socket.IPPROTO_TCP, flags=_NUMERIC)
            for kind, address in await self._dns.find(host)
        ]
        refusals = [self._refusal(host, parse_address(one["host"])) for one in found]
        allowed = [one for one, refusal in zip(found, refusals, strict=True) if refusal is None]
        if not allowed:
            raise next(filter(None, refusals), OSError(f"{host} has no address"))
        return allowed

    async def close(self) -> None:
        """The DNS cache belongs to the `Network`, which closes it."""

    async def check_proxied(self, host: str) -> None:
        """Checks a host that the proxy will resolve. If only the proxy knows it, only its name is checked."""
        try:
            await self.resolve(host)
        except OSError:
            if refusal := self._refusal(host, None):
                raise refusal from None

    def _check_literal(self, host: str) -> None:
        """Checks a host that is an IP address, for which aiohttp does not call the resolver."""
        if (address := parse_address(host)) and (refusal := self._refusal(host, address)):
            raise refusal

    def _refusal(self, host: str, address: Address | None) -> ConnectorError | None:
        if self._remote_only and address and is_this_machine(address):
            return ConnectorError(
                "forbidden_target",
                f"A remote server pointed the call at {host}, which is the connector's own machine",
                "If the agent really is there, set endpointUrl.",
            )
        return self._policy.refusal(host, address)
