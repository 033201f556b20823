"""A real PostgreSQL server of the tests' own, on a free port of the loopback address.

url = shared_postgres().new_database()  # started on first use, stopped at exit
with own_postgres() as server:
    server.crash()
    server.start()
"""

import atexit
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from uuid import uuid4

import psycopg

PASSWORD = "postgres-password-5821"
# PostgreSQL refuses to run as root.
_AS_USER = {"user": "nobody"} if os.geteuid() == 0 else {}


def _programs():
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    assert found, "PostgreSQL's server programs are missing: install them (on Debian, the package postgresql)."
    return Path(found).resolve().parent


class Postgres:
    def __init__(self, folder):
        self._folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        (folder / "password").write_text(PASSWORD)
        self._run("initdb", "-D", "data", "-U", "postgres", "--pwfile=password", "-A", "password", "-E", "UTF8", "-N")

    def start(self):
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=200"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def crash(self):
        """Stops it without a checkpoint, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    @property
    def running(self):
        return (self._folder / "data" / "postmaster.pid").exists()

    def url(self, database):
        return f"postgresql://postgres:{PASSWORD}@127.0.0.1:{self._port}/{database}"

    def new_database(self):
        name = f"test_{uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def dump(self, url):
        return self._run("pg_dump", url)

    def _run(self, program, *arguments):
        command = [_programs() / program, *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, **_AS_USER)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@contextmanager
def own_postgres():
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        if _AS_USER:
            shutil.chown(folder, **_AS_USER)
        server = Postgres(Path(folder))
        try:
            server.start()
            yield server
        finally:
            if server.running:
                server.crash()


_shared = ExitStack()
atexit.register(_shared.close)


@cache
def shared_postgres():
    return _shared.enter_context(own_postgres())
