"""Runs the service as a process: sets up its event loop, signals, log and limit on open files."""

import asyncio
import gc
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from connector.service.app import create_app, listening
from connector.service.settings import Settings
from connector.service.telemetry.logs import configure_logging, log_event

_OPEN_FILES = 65_536  # a call in flight holds two sockets, and the usual soft limit is 1,024 or less
_GC_THRESHOLD = 20_000


def run(settings: Settings, log_level: str, ready: Callable[[str], None]) -> None:
    """Serves until SIGTERM or SIGINT. `ready` is called with the URL once requests are accepted."""
    configure_logging(log_level)
    _allow_many_sockets()
    with asyncio.Runner(loop_factory=_new_loop) as runner, suppress(asyncio.CancelledError):
        runner.run(_serve(settings, ready))


async def _serve(settings: Settings, ready: Callable[[str], None]) -> None:
    stop = _on_signal()
    async with listening(create_app(settings)) as url:
        gc.freeze()  # what is loaded by now lives to the end, so no collection needs to walk it
        # With the default threshold, objects alive during one database commit reach the rarely collected generation.
        gc.set_threshold(_GC_THRESHOLD)
        ready(url)
        await stop.wait()
        log_event("draining", {"seconds": settings.drain_seconds})


def _on_signal() -> asyncio.Event:
    """The first signal sets the event. A second one cancels the current task, which cuts the draining short."""
    stop, task = asyncio.Event(), asyncio.current_task()

    def handle() -> None:
        if stop.is_set() and task and not task.cancelling():
            task.cancel()
        stop.set()

    with suppress(NotImplementedError):  # on Windows, Ctrl-C cancels the task by itself
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, handle)
    return stop


def _new_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()


def _allow_many_sockets() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
