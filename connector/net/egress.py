"""The egress policy: which addresses a caller's URL may lead to. Pure."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from connector.errors import ConnectorError, invalid
from connector.net.urls import canonical_host, http_url

Address = IPv4Address | IPv6Address

# Cloud metadata services outside the link-local ranges: Alibaba, Azure, Oracle, and AWS and Google over IPv6.
_METADATA = frozenset(
    map(
        ip_address, ("100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254")
    )
)
_NAT64 = IPv6Network("64:ff9b::/96")


def parse_address(host: str) -> Address | None:
    """Where a connection to this literal really goes, or None for a name."""
    try:
        address = ip_address(canonical_host(host.partition("%")[0]))
    except ValueError:
        return None
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if address.is_unspecified:
        return ip_address("127.0.0.1" if address.version == 4 else "::1")
    return address


class _Rules:
    def __init__(self, entries: Iterable[str], path: str) -> None:
        self.networks: list[IPv4Network | IPv6Network] = []
        self.names: list[str] = []
        for entry in [entries] if isinstance(entries, str) else entries:
            try:
                self.networks.append(ip_network(canonical_host(entry.strip().strip("[]")), strict=False))
            except ValueError:
                self.names.append(_name_pattern(entry.strip(), path))

    def __bool__(self) -> bool:
        return bool(self.networks or self.names)

    def match(self, host: str, address: Address | None) -> bool:
        name = host.lower().rstrip(".")
        if any(fnmatchcase(name, pattern) for pattern in self.names):
            return True
        return address is not None and any(address in network for network in self.networks)


def _name_pattern(entry: str, path: str) -> str:
    name = entry.removeprefix("*.")
    url = None if set(name) & set("/:@*?, ") else http_url(f"http://{name}")
    if url is None or not url.raw_host:
        problem = f"{entry!r} is not a host name, an address or a CIDR range"
        raise invalid(path, problem, "Write it like agent.example.com, *.example.com or 10.0.0.0/8.")
    return entry.removesuffix(name) + url.raw_host.rstrip(".")


class Policy:
    """The allow and deny lists. Link-local and cloud metadata addresses are always refused."""

    def __init__(self, allow: Iterable[str] = (), deny: Iterable[str] = ()) -> None:
        self._allow = _Rules(allow, "allow")
        self._deny = _Rules(deny, "deny")

    def refusal(self, host: str, address: Address | None) -> ConnectorError | None:
        """Why `host`, resolved to `address`, may not be reached. Behind a proxy the address can be unknown."""
        if address is not None and (address.is_link_local or address in _METADATA):
            return _forbidden(f"{host} is a link-local or cloud metadata address", "Use the agent's real address.")
        if self._deny.match(host, address):
            return _forbidden(f"{host} is on the connector's deny list", "Use another host, or change --deny.")
        if self._allow and not self._allow.match(host, address):
            return _forbidden(f"{host} is not on the connector's allow list", "Add it with --allow.")
        return None


def _forbidden(cause: str, hint: str) -> ConnectorError:
    return ConnectorError("forbidden_target", cause, hint)
