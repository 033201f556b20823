"""How long executions are kept, and where agents can send push notifications."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Config:
    """The service's settings for executions."""

    retention_seconds: float
    public_url: str | None = None
