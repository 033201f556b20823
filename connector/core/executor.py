"""The item loop: parameters and items in, items out, in order."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from connector.core.idempotency import Ledger, Record
from connector.core.jobs import Job, Outcome, cancel_quietly, failure, run_workers
from connector.errors import ConnectorError, cause_of, copy_error, error_json, invalid, invalid_all
from connector.items import Item
from connector.limits import Limits
from connector.net.auth.credentials import Credentials
from connector.net.egress import Policy
from connector.net.http import Network
from connector.nodes.base import Background, Call, Context, Emit, Handle
from connector.nodes.registry import Registry
from connector.store.config import StoreConfig
from connector.store.lazy import LazyStore
from node_schema import NodeSchema, ParameterError

if TYPE_CHECKING:
    from connector.expressions import Evaluator

Observer = Callable[[str, Mapping[str, Any], ConnectorError | None, float], None]
"""Told of each finished call: its node, resolved parameters, error and seconds."""


class _Outlet:
    """One input item's output: paired with that item, then passed on or kept."""

    __slots__ = ("_emit", "_paired", "keep", "kept")

    def __init__(self, index: int, emit: Emit | None) -> None:
        self._paired = {"item": index}
        self._emit = emit
        self.keep = emit is None
        self.kept: list[Item] = []

    async def __call__(self, items: list[Item]) -> None:
        for item in items:
            item["pairedItem"] = self._paired
        if self.keep:
            self.kept += items
        if self._emit and items:
            await self._emit(items)


class _Caller:
    """The caller of a keyed job, who may leave without stopping it."""

    def __init__(self, emit: Emit) -> None:
        self.emit: Emit | None = emit

    async def __call__(self, items: list[Item]) -> None:
        try:
            if self.emit:
                await self.emit(items)
        except ConnectionError:
            self.emit = None


class Executor:
    def __init__(
        self,
        *,
        credentials: Mapping[str, Any] | str | os.PathLike[str] | None = None,
        nodes: str | os.PathLike[str] | None = None,
        allow: Iterable[str] = (),
        deny: Iterable[str] = (),
        limits: Limits | None = None,
        observer: Observer | None = None,
        store: StoreConfig | None = None,
    ) -> None:
        self.limits = limits or Limits()
        self.network = Network(Policy(allow, deny), self.limits)
        self.credentials = Credentials(credentials)
        self.registry = Registry(nodes)
        self.store = LazyStore(store)
        self.ledger = Ledger()
        self.observer = observer
        self.in_flight = 0
        self._evaluator: Evaluator | None = None

    @property
    def evaluator(self) -> Evaluator:
        if self._evaluator is None:
            from connector.expressions import Evaluator

            self._evaluator = Evaluator(self.limits)
        return self._evaluator

    async def run(self, job: Job, emit: Emit | None = None) -> list[Item]:
        """Gives the output items in input order; or, with `emit`, passes each on as it is ready and gives none.

        Without `continue_on_fail`, the first failure is raised, with the finished items on it.
        """
        outcomes = await self.outcomes(job, emit)
        return [] if emit and job.continue_on_fail else gather(job, outcomes, with_items=emit is None)

    def outcomes(self, job: Job, emit: Emit | None = None) -> Coroutine[Any, Any, list[Outcome | None]]:
        """One for each input item; None for an item that was not started because another had failed."""
        return self._each(job, emit, None) if job.key is None else self._each_once(job.key, job, emit)

    async def _each_once(self, key: str, job: Job, emit: Emit | None) -> list[Outcome | None]:
        caller = _Caller(emit) if emit else None
        request = [job.node, job.parameters, job.items, job.credential, job.expressions, job.continue_on_fail]
        try:
            return await self.ledger.keyed(key, request, len(job.items), lambda record: self._each(job, caller, record))
        finally:
            if caller:
                caller.emit = None

    async def open(
        self, job: Job, emit: Emit | None = None, background: Background | None = None
    ) -> list[Call | ConnectorError]:
        """A call for each item, not yet prepared. Without `continue_on_fail`, one wrong item stops them all."""
        self.limits.check_item_count(len(job.items))
        schema = self.registry.schema(job.node)
        credential = self.credentials.resolve(job.credential, schema)
        calls: list[Call | ConnectorError] = []
        for index, parameters in enumerate(await self._parameters(job, schema)):
            try:
                if isinstance(parameters, ConnectorError):
                    raise parameters
                outlet = _Outlet(index, emit)
                context = Context(
                    parameters, job.items[index], credential, self.network, outlet, job.watch, background, job.legacy
                )
                calls.append(self.registry.open(schema, context))
            except ConnectorError as error:
                if not job.continue_on_fail:
                    raise _of_item(error, index, job) from None
                calls.append(error)
        return calls

    async def doctor(self, parameters: Any, credential: Any = None) -> dict[str, Any]:
        """What is found at an agent's URL, what would be used, and what is wrong. It takes `getAgentCard`'s options."""
        from connector.nodes.a2a.doctor import Doctor

        if not isinstance(parameters, Mapping):
            raise invalid("parameters", "must be an object")
        job = Job("a2a", {**parameters, "resource": "agent", "operation": "getAgentCard"}, credential=credential)
        (call,) = await self.open(job)
        assert isinstance(call, Call)
        outcome = await self._run(job, Doctor(call.context))
        report: dict[str, Any] = gather(job, [outcome])[0]["json"]
        return report

    async def _parameters(self, job: Job, schema: NodeSchema) -> list[dict[str, Any] | ConnectorError]:
        given = job.parameters
        if not isinstance(given, list):
            if not job.expressions:
                resolved = self._resolved(schema, given, job)
                if isinstance(resolved, ConnectorError) and not job.continue_on_fail:
                    raise resolved
                return [resolved] * len(job.items)
            given = [given] * len(job.items)
        if len(given) != len(job.items):
            raise invalid("parameters", f"is a list of {len(given)}, but there are {len(job.items)} items")
        if job.expressions:
            return [await self._evaluated(schema, one, job, index) for index, one in enumerate(given)]
        return [self._resolved(schema, one, job) for one in given]

    async def _evaluated(self, schema: NodeSchema, given: Any, job: Job, index: int) -> dict[str, Any] | ConnectorError:
        from connector.expressions import Scope

        try:
            evaluated = await self.evaluator.resolve(given, Scope(items=job.items, index=index))
            return self._resolved(schema, evaluated, job)
        except ConnectorError as error:
            if not job.continue_on_fail:  # at once, since each further item could use up its time limit too
                raise _of_item(error, index, job) from None
            return error

    def _resolved(self, schema: NodeSchema, given: Any, job: Job) -> dict[str, Any] | ConnectorError:
        if not isinstance(given, Mapping):
            return invalid("parameters", "must be an object, or a list of one object for each item")
        try:
            return schema.resolve(given, saved=job.saved, defaults=job.defaults, check_json=self._check_depth)
        except ParameterError as error:
            return invalid_all(error.problems)
        except ConnectorError as error:
            return error

    def _check_depth(self, value: Any) -> None:
        self.limits.check_depth(value, "A parameter")

    async def _each(self, job: Job, emit: Emit | None, record: Record | None) -> list[Outcome | None]:
        calls = await self.open(job, emit)
        outcomes: list[Outcome | None] = [None] * len(calls)
        waiting = enumerate(calls)
        stopped = False

        async def work() -> None:
            nonlocal stopped
            for index, call in waiting:
                if stopped:
                    return
                if isinstance(call, ConnectorError):
                    outcome = Outcome([], call)
                elif record:
                    outcome = await self._keyed(job, call, record, index, emit)
                else:
                    outcome = await self._run(job, call)
                outcomes[index] = outcome
                if outcome.error and not job.continue_on_fail:
                    stopped = True  # calls under way go on: their messages are sent, and their answers are wanted
                elif outcome.error and emit:
                    await emit([failed_item(outcome.error, index)])

        await run_workers(work, min(job.concurrency, len(calls)))
        return outcomes

    async def _keyed(self, job: Job, call: Call, record: Record, index: int, emit: Emit | None) -> Outcome:
        ran = False

        async def attempt(earlier: Handle | None) -> Outcome:
            nonlocal ran
            ran = _outlet(call).keep = True
            outcome = await self._run(job, call, earlier)
            outcome.handle = call.handle() if outcome.sent else None
            return outcome

        outcome = await self.ledger.settle(record, index, attempt)
        if emit and not ran and outcome.items:
            await emit(outcome.items)
        return outcome

    async def _run(self, job: Job, call: Call, earlier: Handle | None = None) -> Outcome:
        began = call.retry.began = time.monotonic()
        call.retry.sent = earlier is not None
        outlet, error = _outlet(call), None
        self.in_flight += 1
        try:
            if self.in_flight > self.limits.max_calls:
                cause = f"{self.limits.max_calls} calls are already in flight"
                raise ConnectorError("overloaded", cause, "Try again shortly, or raise --max-calls.")
            items = await _phases(call, earlier)
        except ConnectionError:  # only `emit` raises it: the caller has left
            raise
        except Exception as exception:
            error = failure(call, exception)
        finally:
            self.in_flight -= 1
            await call.close()
        if self.observer:
            self.observer(job.node, call.context.parameters, error, time.monotonic() - began)
        if error is None:
            await outlet(items)
        return Outcome(outlet.kept, error, call.sent)

    async def close(self) -> None:
        await self.ledger.close()
        await self.store.close()
        await self.registry.close()
        if self._evaluator:
            await self._evaluator.close()
            self._evaluator = None
        await self.network.close()


async def _phases(call: Call, earlier: Handle | None) -> list[Item]:
    try:
        async with asyncio.timeout(call.options["timeout"] / 1000):
            if earlier is None:
                await call.prepare()
                await call.start()
            else:
                await call.resume(earlier)
            return await call.follow()
    except (TimeoutError, asyncio.CancelledError, ConnectionError):
        if call.options.get("cancelOnAbort"):
            await cancel_quietly(call)
        raise


def gather(job: Job, outcomes: list[Outcome | None], *, with_items: bool = True) -> list[Item]:
    """A job's output items from its outcomes, or its first error."""
    items: list[Item] = []
    first_error = None
    for index, outcome in enumerate(outcomes):
        if outcome and with_items:
            items += outcome.items
        if outcome and outcome.error and job.continue_on_fail:
            items.append(failed_item(outcome.error, index))
        elif outcome and outcome.error:
            first_error = first_error or _of_item(outcome.error, index, job)
    if first_error:
        anything_sent = any(outcome and outcome.sent for outcome in outcomes)
        raise copy_error(first_error, items=items, retryable=first_error.retryable and not anything_sent)
    return items


def failed_item(error: ConnectorError, index: int) -> Item:
    return {"json": {"error": error_json(error)}, "pairedItem": {"item": index}}


def _outlet(call: Call) -> _Outlet:
    assert isinstance(call.context.emit, _Outlet)
    return call.context.emit


def _of_item(error: ConnectorError, index: int, job: Job) -> ConnectorError:
    return copy_error(error, cause=f"Item {index}: {cause_of(error)}") if len(job.items) > 1 else error
