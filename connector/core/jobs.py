"""What the executor is asked to do, and what comes of each item."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from connector.errors import ConnectorError, cause_of, copy_error
from connector.items import Item
from connector.net.redaction import redact
from connector.nodes.base import Call, Emit, Handle

logger = logging.getLogger("connector")

DEFAULT_CONCURRENCY = 8
_CANCEL_SECONDS = 5


@dataclass(slots=True)
class Job:
    node: str
    parameters: Mapping[str, Any] | list[Mapping[str, Any]]
    """As the caller gave them; a list has one for each item."""
    items: list[Item] = field(default_factory=lambda: [{"json": {}}])
    """Already through `read_items`."""
    credential: Any = None
    continue_on_fail: bool = False
    concurrency: int = DEFAULT_CONCURRENCY
    expressions: bool = False
    saved: bool = False
    """The parameters come from workflow JSON, where hidden values are ignored."""
    legacy: bool = False
    defaults: Mapping[str, Any] | None = None
    """Option defaults that differ from the description's."""
    key: str | None = None
    """The caller's idempotency key."""
    watch: Emit | None = None
    """Sees a stream's events as they arrive, whatever the stream mode."""


@dataclass(slots=True)
class Outcome:
    """What came of one input item. A stream that failed can have both items and an error."""

    items: list[Item]
    error: ConnectorError | None = None
    sent: bool = False
    """Whether a message or another write may have been accepted."""
    handle: Handle | None = None
    """Where to pick the call up again; only kept for a job with a key."""


def run_workers(work: Callable[[], Awaitable[None]], count: int) -> Awaitable[None]:
    """Runs that many copies, and raises the first exception as it is. A lone one needs no task of its own."""
    return work() if count == 1 else _in_tasks(work, count)


async def _in_tasks(work: Callable[[], Awaitable[None]], count: int) -> None:
    workers = [asyncio.ensure_future(work()) for _ in range(count)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            if not worker.cancelling():  # a second cancellation would cut its clean-up short
                worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)


def failure(call: Call, exception: Exception) -> ConnectorError:
    """Any exception of a call as the contract's error: with what the call knows, truthful about retries, no secrets."""
    if isinstance(exception, ConnectorError):
        error = exception
    elif isinstance(exception, TimeoutError):
        cause = f"Time ran out after {call.options['timeout'] / 1000:g} s"
        doubt = " The request may have arrived, so check on the remote side first." if call.sent else ""
        error = ConnectorError("timeout", cause, f"Raise the timeout option.{doubt}", retryable=True)
    else:
        # The exception's own text may quote a message or a secret, so only its place is logged.
        frames = "".join(traceback.format_tb(exception.__traceback__))
        logger.error("Unexpected %s in a call\n%s", type(exception).__name__, frames)
        cause = f"The connector failed with {type(exception).__name__}"
        error = ConnectorError("internal", cause, "This is a bug: please report it with the log.", retryable=True)
    error = call.explain(error)
    return _redacted(copy_error(error, retryable=error.retryable and not call.sent), call.secrets())


async def cancel_quietly(call: Call) -> None:
    """The call has already ended for its caller, so a failure to cancel has nobody to go to."""
    try:
        async with asyncio.timeout(_CANCEL_SECONDS):
            await call.cancel()
    except (ConnectorError, TimeoutError) as error:
        logger.warning("Could not cancel a task: %s", getattr(error, "code", "timeout"))


def _redacted(error: ConnectorError, secrets: Iterable[str]) -> ConnectorError:
    """A plain ConnectorError, whatever the kind of the original."""
    cause, hint, partial_text, details = redact(
        [cause_of(error), error.hint, error.partial_text, error.details], secrets
    )
    return ConnectorError(
        error.code,
        cause,
        hint,
        retryable=error.retryable,
        task_id=error.task_id,
        context_id=error.context_id,
        state=error.state,
        partial_text=partial_text,
        details=details,
    )
