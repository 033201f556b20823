"""Connections to SQLite or PostgreSQL, and the threads on which they block."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from connector.errors import ConnectorError, invalid
from connector.store import tables

T = TypeVar("T")
logger = logging.getLogger("connector")

SCHEMA = "a2a_connector"
FAILURES = (sa.exc.DBAPIError, sa.exc.TimeoutError)

_THREADS = 8
_WORK_THREADS = 6
_BULK_THREADS = 3
_RETRY_SECONDS = 1
_WARNING_SECONDS = 30
_SETUP_LOCK = 0xA2AC
_POSTGRES_DEFAULTS = {
    "application_name": "a2a-connector",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "tcp_user_timeout": "15000",
}


class Database:
    """A SQLite file or a PostgreSQL URL, with a pool of threads for its blocking calls."""

    def __init__(self, location: Path | str) -> None:
        self.shared = isinstance(location, str)
        self.engine = _postgres(location) if isinstance(location, str) else _sqlite(location)
        self._this_thread = threading.local()
        self._threads = ThreadPoolExecutor(_THREADS, "executions", setattr, (self._this_thread, "in_pool", True))
        self._work = asyncio.Semaphore(_WORK_THREADS)
        self._bulk = asyncio.Semaphore(_BULK_THREADS)
        self._quiet_until = 0.0
        self._closed = False
        sa.event.listen(self.engine, "do_connect", self._connect)

    def _connect(self, dialect: sa.Dialect, _record: Any, arguments: Any, keywords: Any) -> Any:
        """Hides connection errors from DBOS, which would retry them for ever and block our threads or the exit."""
        if self._closed:
            raise Unavailable("the service is stopping")
        try:
            return dialect.connect(*arguments, **keywords)
        except dialect.loaded_dbapi.Error as error:
            if hasattr(self._this_thread, "in_pool"):
                raise Unavailable(error) from None
            raise

    async def attempt(self, action: Callable[..., T], *arguments: Any) -> T:
        """Runs a blocking action once, for a caller who is waiting."""
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, action, *arguments)
        except FAILURES as error:
            raise Unavailable(error) from None

    async def insist(self, action: Callable[..., T], *arguments: Any) -> T:
        """Retries until the database works. The action may run again after it has taken effect."""
        while True:
            try:
                async with self._work:  # some threads stay free for callers and heartbeats
                    return await self.attempt(action, *arguments)
            except Unavailable as error:
                self.report(error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def in_turn(self, action: Callable[..., T], *arguments: Any) -> T:
        """`insist`, on a few of the threads only, so that a burst of work does not hold up the record of a task id."""
        async with self._bulk:
            return await self.insist(action, *arguments)

    def report(self, error: Unavailable) -> None:
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _WARNING_SECONDS
            logger.warning("Executions are waiting for their database: %s", error.reason)

    def insert(self, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
        return postgresql.insert(table) if self.shared else sqlite.insert(table)

    def set_up(self, key_check: Callable[[str | None], str]) -> None:
        """Makes our tables on first use. `key_check` judges the stored check, or gives the one to store."""
        with self.engine.begin() as connection:
            if self.shared:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SETUP_LOCK)))
                if not sa.inspect(connection).has_schema(SCHEMA):
                    connection.execute(sa.schema.CreateSchema(SCHEMA))
            else:
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # the driver would commit each table on its own
            tables.store.create(connection, checkfirst=True)
            stored = connection.execute(sa.select(tables.store)).first()
            if stored and stored.format > tables.FORMAT:
                cause = f"The executions are stored in format {stored.format}, and this release reads {tables.FORMAT}"
                raise ConnectorError("conflict", cause, "Run the newer release that wrote them.")
            check = key_check(stored.key_check if stored else None)
            if not stored:
                tables.metadata.create_all(connection)
                connection.execute(tables.store.insert().values(format=tables.FORMAT, key_check=check))

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        self.engine.dispose()


class Unavailable(ConnectorError):
    def __init__(self, error: Exception | str) -> None:
        # Only the driver's first line: the lines after it can quote a row.
        self.reason = " ".join(str(getattr(error, "orig", error)).partition("\n")[0].split())
        cause = f"The database of executions cannot be used: {self.reason}"
        super().__init__("unreachable", cause, "Check the database, its disk, and --database-url or --data-dir.")


def _sqlite(path: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"isolation_level": "IMMEDIATE", "timeout": 30},
        hide_parameters=True,
        pool_size=_THREADS,
    )
    # A claim must outlive a power cut too, so every commit is synced.
    durable = ("PRAGMA journal_mode=WAL", "PRAGMA synchronous=FULL")
    # Any other connection's write empties a connection's cache, so a large one only takes memory.
    return _starting_with(engine, *durable, "PRAGMA foreign_keys=ON", "PRAGMA cache_size=64")


def _postgres(text: str) -> sa.Engine:
    url = _postgres_url(text)
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg", query={**_POSTGRES_DEFAULTS, **url.query}),
        execution_options={"schema_translate_map": {None: SCHEMA}},
        hide_parameters=True,
        pool_pre_ping=True,
        pool_size=2 * _THREADS,
        max_overflow=0,
    )
    # A frozen worker's open transaction would otherwise keep the others from taking its work.
    return _starting_with(engine, "SET idle_in_transaction_session_timeout = '20s'")


def _postgres_url(text: str) -> sa.URL:
    hint = "Write it like postgresql://user:password@host:5432/database, with any @ in the password as %40."
    try:
        url = sa.make_url(text.strip())
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # With an @ in the host, the rest of the password would be shown in the connection's error.
    if url is None or url.get_backend_name() not in ("postgres", "postgresql") or "@" in (url.host or ""):
        raise invalid("--database-url", "is not a PostgreSQL URL", hint)
    return url


def _starting_with(engine: sa.Engine, *statements: str) -> sa.Engine:
    @sa.event.listens_for(engine, "connect")
    def start(connection: Any, _record: Any) -> None:
        for statement in statements:
            connection.execute(statement)
        connection.commit()

    return engine
