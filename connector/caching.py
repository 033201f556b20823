"""A function cache that long arguments cannot fill."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_ENTRIES = 1024
_MAX_CHARACTERS = 1024


def cache_short_texts(function: F) -> F:
    """`lru_cache` for a function whose arguments are text or None. Calls with long text are not cached."""
    cached = lru_cache(_ENTRIES)(function)

    @wraps(function)
    def call(*texts: str | None) -> Any:
        return (cached if sum(map(len, filter(None, texts))) <= _MAX_CHARACTERS else function)(*texts)

    return cast("F", call)
