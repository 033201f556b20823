"""Coordinates several workers on one PostgreSQL: heartbeats, take-over, and passing on signals."""

import logging
import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, insert

from connector.executions.worker.engine import Engine
from connector.store.database import Database
from connector.store.tables import executions, pushes, workers

logger = logging.getLogger("connector")

BEAT_SECONDS = 2
_DEAD_AFTER = timedelta(seconds=30)
_STEADY_SECONDS = 12
"""After an outage every worker looks dead, so none is judged until the others have had this long to be heard."""


@dataclass(frozen=True, slots=True)
class Signals:
    """The cancellations, pushes and endings that other workers have stored."""

    to_cancel: list[str]
    to_wake: list[tuple[str, int]]
    ended: list[str]


class Peers:
    """This worker's view of the others. Its methods block."""

    def __init__(self, database: Database, engine: Engine) -> None:
        self._begin = database.engine.begin
        self._engine = engine
        self._last_beat = self._steady_since = float("-inf")

    def beat(self) -> None:
        """Says that this worker is alive, and removes those that have been silent too long."""
        with self._begin() as connection:
            seen = {"seen_at": sa.func.now()}  # the database's clock, since the workers' own may differ
            alive = insert(workers).values(id=self._engine.worker, **seen)
            connection.execute(alive.on_conflict_do_update(index_elements=[workers.c.id], set_=seen))
            now = time.monotonic()
            if now - self._last_beat > 2 * BEAT_SECONDS:
                self._steady_since = now
            if now - self._steady_since >= _STEADY_SECONDS:
                connection.execute(workers.delete().where(workers.c.seen_at < sa.func.now() - _DEAD_AFTER))
        self._last_beat = now

    def take_over(self) -> None:
        """Puts back in the queue the work of every worker that has left or was removed as dead."""
        with self._begin() as connection:
            # In this order: a worker signs in before it takes any work.
            gone = self._engine.busy_workers(connection) - set(connection.scalars(sa.select(workers.c.id)))
        if count := self._engine.requeue(gone):
            logger.warning("Took over %d executions and callbacks from workers that are gone", count)

    def leave(self) -> None:
        with self._begin() as connection:
            connection.execute(workers.delete().where(workers.c.id == self._engine.worker))

    def pass_on_push(self, execution_id: str, item: int) -> None:
        running = sa.select(executions.c.id, sa.literal(item)).filter_by(id=execution_id, status="running")
        with self._begin() as connection:
            connection.execute(insert(pushes).from_select(list(pushes.c), running).on_conflict_do_nothing())

    def signals(self, running: Collection[str], awaited: Collection[str]) -> Signals:
        """What other workers have done that concerns the executions which run, or are waited for, here."""
        row = executions.c
        with self._begin() as connection:
            to_cancel = connection.scalars(sa.select(row.id).where(row.cancel_requested, row.status == "running")).all()
            pushed = [one for one in connection.scalars(sa.select(pushes.c.execution_id)) if one in running]
            taken = pushes.delete().where(_among(pushes.c.execution_id, pushed)).returning(*pushes.c)
            ended = sa.select(row.id).where(_among(row.id, awaited), row.finished_at.is_not(None))
            return Signals(
                [one for one in to_cancel if one in running],
                [(one.execution_id, one.item) for one in connection.execute(taken)] if pushed else [],
                list(connection.scalars(ended)) if awaited else [],
            )

    def drop_stale_pushes(self) -> None:
        ended = sa.exists().where(executions.c.id == pushes.c.execution_id, executions.c.finished_at.is_not(None))
        with self._begin() as connection:
            connection.execute(pushes.delete().where(ended))


def _among(column: sa.ColumnElement[str], values: Collection[str]) -> sa.ColumnElement[bool]:
    """One parameter, however many values."""
    return column == sa.any_(sa.literal(list(values), ARRAY(sa.Text)))
