"""Idempotency keys for direct calls, item by item, in bounded memory."""

import asyncio
import hashlib
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar

import orjson
from cachetools import TTLCache

from connector.core.jobs import Outcome
from connector.core.progress import Claim, Progress
from connector.errors import ConnectorError, invalid
from connector.limits import MEGABYTE
from connector.nodes.base import Handle

T = TypeVar("T")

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
    running: dict[int, asyncio.Event] = field(default_factory=dict)
    users: int = 0


class _Kept(Progress):
    def __init__(self, record: Record, outcomes: TTLCache[tuple[Record, int], tuple[Outcome, int]]) -> None:
        self._record = record
        self._outcomes = outcomes
        self._resumed: set[int] = set()

    async def load(self, index: int) -> Outcome | Claim | None:
        record = self._record
        while running := record.running.get(index):
            await running.wait()
        record.running[index] = asyncio.Event()
        if kept := self._outcomes.get((record, index)):
            return kept[0]
        if index not in record.handles:
            return None
        self._resumed.add(index)
        return Claim(record.handles[index])

    async def claim(self, index: int, claim: Claim) -> None:
        self._record.handles[index] = claim.handle

    async def finish(self, index: int, outcome: Outcome) -> None:
        if outcome.sent:
            self._record.handles[index] = outcome.handle or {}
        else:
            self._record.handles.pop(index, None)
        if _is_settled(outcome, resumed=index in self._resumed) and (size := _size(outcome)) <= _KEPT_OUTCOME_BYTES:
            self._outcomes[self._record, index] = outcome, size

    def release(self, index: int) -> None:
        self._record.running.pop(index).set()


class Ledger:
    """Outcomes are large and handles small, so an outcome that had to go is fetched again by its handle, not rerun."""

    def __init__(self) -> None:
        self._active: dict[str, Record] = {}
        self._records: TTLCache[str, Record] = TTLCache(_KEPT_ITEMS, _KEEP_SECONDS, getsizeof=lambda one: one.size)
        self._outcomes: TTLCache[tuple[Record, int], tuple[Outcome, int]] = TTLCache(
            _KEPT_OUTCOME_BYTES, _KEEP_SECONDS, getsizeof=lambda kept: kept[1]
        )
        self._tasks: set[asyncio.Task[Any]] = set()

    async def keyed(self, key: str, request: Any, count: int, work: Callable[[Progress], Coroutine[Any, Any, T]]) -> T:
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
        task = self._spawn(work(_Kept(record, self._outcomes)))
        task.add_done_callback(lambda _: self._release(key, record))
        return await asyncio.shield(task)

    async def once(self, key: str, request: Any, action: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """The same for a request that has no items of its own, such as a workflow's run."""

        async def attempt(progress: Progress) -> Outcome:
            found = await progress.load(0)
            try:
                if isinstance(found, Claim):
                    cause = "A request with this Idempotency-Key has run, and its result is no longer kept"
                    raise ConnectorError("outcome_unknown", cause, "Use a new key to run it again.")
                if found is None:
                    await progress.claim(0, Claim({}))
                    try:
                        found = Outcome([{"json": await action()}], sent=True)
                    except ConnectorError as error:
                        found = Outcome([], error, sent=not error.retryable)
                    await progress.finish(0, found)
                return found
            finally:
                progress.release(0)

        outcome = await self.keyed(key, request, 1, attempt)
        if outcome.error:
            raise outcome.error
        result: T = outcome.items[0]["json"]
        return result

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
