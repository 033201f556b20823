"""How long executions are kept, and where agents can push news of them."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Config:
    retention_seconds: float
    public_url: str | None = None
