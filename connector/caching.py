"""A function cache that long arguments cannot fill, and that keeps no secret."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_ENTRIES = 1024
_MAX_CHARACTERS = 1024


def cache_short_texts(function: F) -> F:
    """`lru_cache` for a function whose arguments are text or None.

    Long text is not cached, nor a URL with a password or a query, since the cache outlives every connector.
    """
    cached = lru_cache(_ENTRIES)(function)

    @wraps(function)
    def call(*texts: str | None) -> Any:
        text = "".join(filter(None, texts))
        return (cached if len(text) <= _MAX_CHARACTERS and "@" not in text and "?" not in text else function)(*texts)

    return cast("F", call)
