"""One way to reach an agent."""

from dataclasses import dataclass, field

from yarl import URL

from connector.a2a.wire.writing import Dialect, dialect_of

BINDINGS = ("jsonrpc", "rest", "grpc")
VERSIONS = ("1.0", "0.3", "0.2", "0.1")
"""Both in order of preference."""


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: URL
    """For gRPC only the host and port count, and `https` means TLS."""
    binding: str
    version: str
    tenant: str | None = None
    encodes_twice: bool = field(default=False, compare=False)
    """Whether the agent puts a file's base64 through base64 again, as the Python SDK does on 0.3's HTTP+JSON."""
    dialect: Dialect = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "dialect", dialect_of(self.version, self.binding))

    @property
    def wraps_data(self) -> bool:
        """Whether a data part's value comes inside another `data`."""
        return self.binding != "jsonrpc" and self.version != "1.0"

    def speaks_like(self, version: str) -> bool:
        """0.2 and 0.3 have the same requests."""
        return version == self.version or {version, self.version} == {"0.2", "0.3"}
