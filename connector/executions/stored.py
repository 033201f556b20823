"""The JSON that is sealed and stored. Later releases must read all of it, so keys may be added but never changed."""

import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from connector.core.jobs import Job, Outcome
from connector.errors import ConnectorError, cause_of, error_json
from connector.items import Item, item_json, read_items

Json = dict[str, Any]

CLAIM = "claim"
"""An item's checkpoint from just before its message leaves: `{handle, began, taskId, contextId}`."""
OUTCOME = "outcome"
"""An item's checkpoint once it has ended."""

DEFAULTS = {"timeout": 24 * 3600 * 1000}


def request(job: Job) -> Json:
    return {
        "node": job.node,
        "parameters": job.parameters,
        "items": [item_json(item) for item in job.items],
        "credential": job.credential,
        "continueOnFail": job.continue_on_fail,
        "concurrency": min(job.concurrency, sys.maxsize),  # given as text, it can be too large for JSON
        "expressions": job.expressions,
        "saved": job.saved,
    }


def job_of(request: Json) -> Job:
    return Job(
        request["node"],
        request["parameters"],
        read_items(request["items"]),
        request["credential"],
        request["continueOnFail"],
        request["concurrency"],
        request["expressions"],
        saved=request["saved"],
        defaults=DEFAULTS,
    )


def outcome(outcome: Outcome) -> Json:
    """Binaries stay as they are: a background call's items hold base64 from the moment they are made."""
    error = outcome.error and {**error_json(outcome.error), "cause": cause_of(outcome.error)}
    return {"items": outcome.items, "error": error, "sent": outcome.sent}


def outcome_of(stored: Json) -> Outcome:
    error = stored["error"] and ConnectorError(
        stored["error"]["code"],
        stored["error"]["cause"],
        stored["error"]["hint"],
        retryable=stored["error"]["retryable"],
        task_id=stored["error"]["taskId"],
        context_id=stored["error"]["contextId"],
        state=stored["error"]["state"],
        partial_text=stored["error"]["partialText"],
        details=stored["error"]["details"],
    )
    return Outcome(stored["items"], error, stored["sent"])


def result(
    status: str, items: Sequence[Item] = (), error: ConnectorError | None = None, claims: dict[int, Json] | None = None
) -> Json:
    return {"status": status, "items": list(items), "error": error and error_json(error), "tasks": tasks(claims or {})}


def tasks(claims: Mapping[int, Json]) -> list[Json]:
    return [
        {"item": index, "taskId": claim["taskId"], "contextId": claim["contextId"]}
        for index, claim in sorted(claims.items())
        if claim["taskId"]
    ]


def checkpoint_name(kind: str, index: int) -> str:
    return f"{kind}/{index}"


def by_item(checkpoints: Mapping[str, str], kind: str, unseal: Callable[[str], Json]) -> dict[int, Json]:
    named = ((*name.split("/"), sealed) for name, sealed in checkpoints.items())
    return {int(index): unseal(sealed) for its_kind, index, sealed in named if its_kind == kind}


def timestamp(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
