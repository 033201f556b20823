"""The private folder that holds the SQLite database, its lock and the key."""

import logging
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from connector.errors import ConnectorError

logger = logging.getLogger("connector")


class Folder:
    """The files of the store in a data folder."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._path = data_dir / "executions"
        self.database = self._path / "executions.sqlite"
        self.key = self._path / "key"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A second process on the same SQLite file would take over the running work of the first."""
        lock = filelock.FileLock(self._path / "lock", mode=0o600, thread_local=False)
        with self._writing():
            try:
                lock.acquire(blocking=False)
            except filelock.Timeout:
                raise ConnectorError(
                    "conflict",
                    f"Another a2a-connector is using the data folder {self._data_dir}",
                    "Stop it, give this one its own --data-dir, or let them share PostgreSQL with --database-url.",
                ) from None
        try:
            yield
        finally:
            lock.release()

    def private_database(self) -> Path:
        """SQLite gives its journal files the mode of this one."""
        with self._writing():
            if not self.database.exists():
                self.database.touch(0o600)
        return self.database

    def read_key(self) -> str | None:
        try:
            return self.key.read_text(encoding="utf-8-sig", errors="replace")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self._unusable(error) from None

    def make_key(self) -> None:
        """The key appears whole or not at all, and of two workers that start together the first one wins."""
        with self._writing(), tempfile.NamedTemporaryFile("w", dir=self._path) as draft:
            print(secrets.token_urlsafe(32), file=draft, flush=True)
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                self.key.hardlink_to(draft.name)
                logger.info("Made the key that encrypts executions. Back it up with the database: %s", self.key)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self._path.mkdir(0o700, parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise self._unusable(error) from None

    def _unusable(self, error: OSError) -> ConnectorError:
        cause = f"The data folder {self._data_dir} cannot be used: {error.strerror}"
        return ConnectorError("invalid_parameters", cause, "Give a folder that this user may write to with --data-dir.")
