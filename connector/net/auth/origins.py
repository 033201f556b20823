"""Where a stored credential may be sent: the origins, and the paths under them. Pure."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from yarl import URL

from connector.net.urls import Origin, origin_of

_CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")
_PARENT_SEGMENT = re.compile(r"[/\\]\.\.([/\\;]|$)")


class AllowedUrl(NamedTuple):
    """One entry of `origins`. With no segments it allows the whole origin."""

    origin: Origin
    segments: tuple[str, ...] = ()

    @classmethod
    def of(cls, url: URL) -> "AllowedUrl":
        """For a card's URL, the folder that the card describes."""
        segments = tuple(filter(None, url.parts[1:]))
        return cls(origin_of(url), segments[:-2] if url.path.endswith(_CARD_PATHS) else segments)

    def allows(self, url: URL) -> bool:
        if origin_of(url) != self.origin:
            return False
        if not self.segments or url.raw_path in _CARD_PATHS:
            return True
        leaves_path = _PARENT_SEGMENT.search(unquote(url.path))  # a proxy and its server may each decode once
        return url.parts[1 : len(self.segments) + 1] == self.segments and not leaves_path
