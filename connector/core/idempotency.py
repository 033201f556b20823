"""Idempotency keys for direct calls, item by item, in bounded memory."""

import asyncio
import hashlib
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar

import orjson
from cachetools import TTLCache

from connector.core.jobs import Outcome
from connector.errors import ConnectorError, invalid
from connector.limits import MEGABYTE
from connector.nodes.base import Handle

T = TypeVar("T")
Attempt = Callable[[Handle | None], Coroutine[Any, Any, Outcome]]
"""Runs an item; or, given the handle of an earlier run that may have been accepted, picks that up."""

_KEEP_SECONDS = 24 * 3600
_KEPT_ITEMS = 100_000
_KEPT_OUTCOME_BYTES = 64 * MEGABYTE
_LONGEST_KEY = 255


@dataclass(slots=True, eq=False)
class Record:
    """What is known under one key."""

    fingerprint: bytes
    size: int
    handles: dict[int, Handle] = field(default_factory=dict)
    running: dict[int, asyncio.Task[Outcome]] = field(default_factory=dict)
    users: int = 0


class Ledger:
    """Outcomes are large and handles small, so an outcome that had to go is fetched again by its handle, not rerun."""

    def __init__(self) -> None:
        self._active: dict[str, Record] = {}
        self._records: TTLCache[str, Record] = TTLCache(_KEPT_ITEMS, _KEEP_SECONDS, getsizeof=lambda one: one.size)
        self._outcomes: TTLCache[tuple[Record, int], tuple[Outcome, int]] = TTLCache(
            _KEPT_OUTCOME_BYTES, _KEEP_SECONDS, getsizeof=lambda kept: kept[1]
        )
        self._tasks: set[asyncio.Task[Any]] = set()

    async def keyed(self, key: str, request: Any, count: int, work: Callable[[Record], Coroutine[Any, Any, T]]) -> T:
        """Runs `work` on the key's record, in a task that outlives the caller. The request has `count` items."""
        if len(key) > _LONGEST_KEY:
            raise invalid("Idempotency-Key", f"is longer than {_LONGEST_KEY} characters")
        fingerprint = fingerprint_of(request)
        record = self._active.get(key) or self._records.get(key) or Record(fingerprint, min(count + 1, _KEPT_ITEMS))
        if record.fingerprint != fingerprint:
            cause = "This Idempotency-Key was used before with another request"
            raise ConnectorError("conflict", cause, "Use a new key for a new request.")
        self._active[key] = record
        record.users += 1
        task = self._spawn(work(record))
        task.add_done_callback(lambda _: self._release(key, record))
        return await asyncio.shield(task)

    async def settle(self, record: Record, index: int, attempt: Attempt) -> Outcome:
        """Joins the item's run, reuses its outcome, or makes an attempt."""
        if kept := self._outcomes.get((record, index)):
            return kept[0]
        if index not in record.running:
            record.running[index] = self._spawn(self._attempt(record, index, attempt))
        return await asyncio.shield(record.running[index])

    async def once(self, key: str, request: Any, action: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """The same for a request that has no items of its own, such as a workflow's run."""

        async def attempt(earlier: Handle | None) -> Outcome:
            if earlier is not None:
                cause = "A request with this Idempotency-Key has run, and its result is no longer kept"
                return Outcome([], ConnectorError("outcome_unknown", cause, "Use a new key to run it again."))
            try:
                return Outcome([{"json": await action()}], sent=True, handle={})
            except ConnectorError as error:
                return Outcome([], error, sent=not error.retryable, handle={})

        outcome = await self.keyed(key, request, 1, lambda record: self.settle(record, 0, attempt))
        if outcome.error:
            raise outcome.error
        result: T = outcome.items[0]["json"]
        return result

    async def _attempt(self, record: Record, index: int, attempt: Attempt) -> Outcome:
        earlier = record.handles.get(index)
        record.handles.setdefault(index, {})  # stands if the attempt breaks off, so that nothing runs twice
        try:
            outcome = await attempt(earlier)
        finally:
            del record.running[index]
        if outcome.sent:
            record.handles[index] = outcome.handle or earlier or {}
        elif earlier is None:
            del record.handles[index]
        if _is_settled(outcome, resumed=earlier is not None) and (size := _size(outcome)) <= _KEPT_OUTCOME_BYTES:
            self._outcomes[record, index] = outcome, size
        return outcome

    def _release(self, key: str, record: Record) -> None:
        record.users -= 1
        if not record.users:
            self._records[key] = self._active.pop(key)

    def _spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # its caller may have left, and a repeat gets the error from the outcome

    async def drain(self) -> None:
        """Waits for the calls whose callers have left."""
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.drain()


def fingerprint_of(request: Any) -> bytes:
    """A digest of JSON that may hold bytes, the same whatever the order of its keys."""
    try:
        text = orjson.dumps(request, default=lambda data: hashlib.sha256(data).hexdigest(), option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError as error:
        raise invalid("", f"The request cannot be written as JSON: {error}") from None
    return hashlib.sha256(text).digest()


def _is_settled(outcome: Outcome, *, resumed: bool) -> bool:
    """Whether a repeat should get this outcome, rather than run the item or look at its task again."""
    error = outcome.error
    if error is None:
        return True
    if resumed and error.code in ("overloaded", "outcome_unknown"):
        return False  # the message may yet turn up in its task
    return not (error.retryable or error.code in ("timeout", "unreachable"))


def _size(outcome: Outcome) -> int:
    binary_sizes: list[int] = []
    text = orjson.dumps(outcome.items, default=lambda data: binary_sizes.append(len(data)))
    partial_text = outcome.error.partial_text if outcome.error else None
    return 1024 + 3 * len(text) + sum(binary_sizes) + len(partial_text or "")  # objects take more room than their JSON
