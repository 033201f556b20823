"""The record of each execution. Every method blocks, and all but `accept` are safe to repeat."""

from __future__ import annotations

import secrets
import time
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from connector.core.idempotency import fingerprint_of
from connector.core.jobs import Job
from connector.errors import ConnectorError
from connector.executions import stored
from connector.executions.stored import Json
from connector.executions.worker.engine import Engine
from connector.store.database import FAILURES, Database
from connector.store.encryption import Cipher
from connector.store.tables import executions

_row = executions.c
_SUMMARY = [column for column in _row if column.name not in ("callback", "request", "result")]


@dataclass(frozen=True, slots=True)
class Taken:
    job: Job
    trace: Json | None
    cancel_requested: bool


@dataclass(frozen=True, slots=True)
class Delivery:
    callback: Json
    execution: Json
    finished_at: float


class Records:
    def __init__(self, database: Database, engine: Engine, vault: Cipher) -> None:
        self._database = database
        self._begin = database.engine.begin
        self._engine = engine
        self._vault = vault

    def accept(self, request: Json, callback: Json | None, key: str | None, trace: Json | None) -> Json:
        """Stores and enqueues the execution together; or gives the one that is already stored under the key."""
        values: Json = {
            "id": f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}",  # sorts by time
            "node": request["node"],
            "status": "queued",
            "created_at": time.time(),
            "request": self._vault.encrypt_text({**request, "trace": trace}),
        }
        if callback:
            values |= {"callback": self._vault.encrypt_text(callback), "callback_status": "pending"}
        if key:
            values["key_digest"] = self._vault.digest("key", key)
            values["request_digest"] = self._vault.digest("request", fingerprint_of([request, callback]).hex())
        with self._database.engine.connect() as connection:
            insert = self._database.insert(executions).on_conflict_do_nothing().returning(_row.id)
            if not connection.execute(insert, values).first():
                return _accepted_before(connection, values)
            self._engine.enqueue_run(connection, values["id"])
            try:
                connection.commit()
            except FAILURES:
                if key:
                    raise
                cause = f"The database failed while execution {values['id']} was being stored, so it may run"
                raise ConnectorError("outcome_unknown", cause, "Look it up before you send it again.") from None
        self._engine.look_for_runs()
        return {"id": values["id"], "status": "queued"}

    def take_up(self, execution_id: str) -> Taken | None:
        """None if the execution has ended."""
        update = executions.update().where(_row.id == execution_id, _row.finished_at.is_(None)).values(status="running")
        with self._begin() as connection:
            row = connection.execute(update.returning(_row.request, _row.cancel_requested)).first()
        if row is None:
            return None
        request = self._vault.decrypt(row.request)
        return Taken(stored.job_of(request), request["trace"], row.cancel_requested)

    def finish(self, execution_id: str, result: str) -> None:
        self._finish(execution_id, result, _row.finished_at.is_(None))

    def _finish(self, execution_id: str, result: str, when: sa.ColumnElement[bool]) -> bool:
        values = {"status": self._vault.decrypt(result)["status"], "finished_at": time.time(), "result": result}
        update = executions.update().where(_row.id == execution_id, when).values(**values, request=None)
        with self._begin() as connection:
            ended = connection.execute(update.returning(_row.callback_status)).first()
            if ended and ended.callback_status:
                self._engine.enqueue_callback(connection, execution_id, 1)
        if ended and ended.callback_status:
            self._engine.look_for_callbacks()
        return ended is not None

    def request_cancel(self, execution_id: str) -> bool:
        """Whether that has ended it, because no worker had taken it up."""
        if self._finish(execution_id, self._vault.encrypt_text(stored.result("canceled")), _row.status == "queued"):
            return True
        running = executions.update().where(_row.id == execution_id, _row.status == "running")
        with self._begin() as connection:
            connection.execute(running.values(cancel_requested=True))
        return False

    def delivery(self, execution_id: str, attempt: int) -> Delivery | None:
        """None if this attempt has been made, or the execution deleted."""
        with self._begin() as connection:
            row = connection.execute(executions.select().where(_is_next(execution_id, attempt))).first()
        return Delivery(self._vault.decrypt(row.callback), self._whole(row), row.finished_at) if row else None

    def note_attempt(self, execution_id: str, attempt: int, error: str | None, retry_in: float | None) -> None:
        values: Json = {"callback_attempts": attempt, "callback_error": error and self._vault.encrypt_text(error)}
        if retry_in is None:
            values |= {"callback_status": "failed" if error else "delivered", "callback_due_at": None, "callback": None}
        else:
            values["callback_due_at"] = time.time() + retry_in
        with self._begin() as connection:
            changed = connection.execute(executions.update().where(_is_next(execution_id, attempt)).values(values))
            if changed.rowcount and retry_in is not None:
                self._engine.enqueue_callback(connection, execution_id, attempt + 1, retry_in)

    def get(self, execution_id: str) -> Json | None:
        with self._begin() as connection:
            row = connection.execute(sa.select(*_SUMMARY, _row.result).where(_row.id == execution_id)).first()
        if row is None or row.result:
            return self._whole(row) if row else None
        claims = stored.by_item(self._engine.checkpoints(execution_id), stored.CLAIM, self._vault.decrypt)
        return self._summary(row) | {"items": None, "error": None, "tasks": stored.tasks(claims)}

    def page(self, status: str | None, before: str | None, limit: int) -> Json:
        query = sa.select(*_SUMMARY).order_by(_row.id.desc()).limit(limit + 1)
        query = query.where(_row.status == status) if status else query
        query = query.where(_row.id < before) if before else query
        with self._begin() as connection:
            rows = connection.execute(query).all()
        following = rows[limit - 1].id if len(rows) > limit else None
        return {"executions": [self._summary(row) for row in rows[:limit]], "next": following}

    def status(self, execution_id: str) -> str | None:
        with self._begin() as connection:
            status: str | None = connection.scalar(sa.select(_row.status).where(_row.id == execution_id))
        return status

    def delete(self, execution_id: str) -> bool:
        """Only one that has ended."""
        with self._begin() as connection:
            ended = executions.delete().where(_row.id == execution_id, _row.finished_at.is_not(None))
            return bool(connection.execute(ended).rowcount)

    def delete_expired(self, before: float, limit: int) -> int:
        """One whose callback is still being tried is kept until that is over."""
        expired = sa.select(_row.id).where(_row.finished_at < before, _row.callback_status.is_distinct_from("pending"))
        with self._begin() as connection:
            return connection.execute(executions.delete().where(_row.id.in_(expired.limit(limit)))).rowcount

    def _summary(self, row: sa.Row[*tuple[Any, ...]]) -> Json:
        callback = row.callback_status and {
            "status": row.callback_status,
            "attempts": row.callback_attempts,
            "lastError": row.callback_error and self._vault.decrypt(row.callback_error),
            "nextAttemptAt": stored.timestamp(row.callback_due_at),
        }
        return {
            "id": row.id,
            "status": row.status,
            "node": row.node,
            "createdAt": stored.timestamp(row.created_at),
            "finishedAt": stored.timestamp(row.finished_at),
            "callback": callback,
        }

    def _whole(self, row: sa.Row[*tuple[Any, ...]]) -> Json:
        return {**self._summary(row), **self._vault.decrypt(row.result)}


def _is_next(execution_id: str, attempt: int) -> sa.ColumnElement[bool]:
    return sa.and_(_row.id == execution_id, _row.callback_status == "pending", _row.callback_attempts == attempt - 1)


def _accepted_before(connection: sa.Connection, values: Json) -> Json:
    query = sa.select(_row.id, _row.status, _row.request_digest).where(_row.key_digest == values["key_digest"])
    earlier = connection.execute(query).first()
    if earlier is None or earlier.request_digest != values["request_digest"]:
        cause = "This Idempotency-Key was used before with another request"
        raise ConnectorError("conflict", cause, "Use a new key for a new request.")
    return {"id": earlier.id, "status": earlier.status}
