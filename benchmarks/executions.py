"""What background executions cost: `python -m benchmarks.executions [rate | waiting]`.

A real `serve` process calls an agent built on the Python SDK. The caller, the agent and PostgreSQL share its machine.
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.executions.support import (
    EXECUTIONS,
    KEY,
    cancel,
    ended,
    message,
    running_receiver,
    serving,
    submit,
    texts_of,
)
from tests.support.agents import own_agent, unique
from tests.support.postgres import shared_postgres

CALLERS = 20
WARM_UP = 40
RESTING_SECONDS = 60


async def rate(env, agent, count=1000):
    """Each caller hands a message over and waits for the answer: by long poll, and then by callback."""
    async with serving(env) as service, running_receiver() as receiver:

        async def by_long_poll(text):
            return await ended(service, await submit(service, message(agent, text)))

        async def by_callback(text):
            return (await receiver.first(await submit(service, message(agent, text), callback=receiver.url))).json

        for name, call in (("long poll", by_long_poll), ("callback", by_callback)):
            await by_callers(call, [unique("hi") for _ in range(WARM_UP)])
            texts = [unique("hi") for _ in range(count)]
            began, cpu_before = time.monotonic(), cpu_seconds(service)
            executions = await by_callers(call, texts)
            seconds, cpu = time.monotonic() - began, cpu_seconds(service) - cpu_before
            assert [texts_of(execution) for execution in executions] == [[text] for text in texts]
            print(f"  by {name}: {count / seconds:.0f} a second, {cpu / count * 1000:.1f} ms of CPU each")


async def waiting(env, agent, count=5000):
    """Every task works for ever. They are all handed over in one burst, and all taken up in another after a kill."""
    text = unique("hang")
    async with serving(env) as service:
        ids = await by_callers(lambda body: submit(service, body), [message(agent, text)] * count)
        while await asyncio.to_thread(agent.runs, text) + await failures(service) < count:
            await asyncio.sleep(1)
        await rest(service, f"{count} waiting")

    async with serving(env) as service:
        # The newest is taken up last, and only a worker that has taken it up can cancel it.
        while (await cancel(service, max(ids)))["status"] == "running":
            pass
        await rest(service, "after kill -9 and a restart")
        print(f"  the agent ran {agent.runs(text)} messages, and {await failures(service)} executions failed")


async def failures(service):
    _, page = await service.get(EXECUTIONS, params={"status": "failed", "limit": 1000})
    return len(page["executions"])


async def rest(service, label):
    cpu_before = cpu_seconds(service)
    await asyncio.sleep(RESTING_SECONDS)
    share = (cpu_seconds(service) - cpu_before) / RESTING_SECONDS
    print(f"  {label}: {peak_megabytes(service):.0f} MB at the peak, {share:.0%} of a core over the next minute")


async def by_callers(call, values):
    callers = asyncio.Semaphore(CALLERS)

    async def in_turn(value):
        async with callers:
            return await call(value)

    return await asyncio.gather(*map(in_turn, values))


def cpu_seconds(service):
    times = psutil.Process(service.served.process.pid).cpu_times()
    return times.user + times.system


def peak_megabytes(service):
    """The most that was ever resident, as Linux records it."""
    status = Path(f"/proc/{service.served.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@contextmanager
def empty_store(database):
    with tempfile.TemporaryDirectory() as folder:
        env = {"A2A_CONNECTOR_DATA_DIR": folder, "A2A_CONNECTOR_ENCRYPTION_KEY": KEY}
        if database == "postgres":
            env["A2A_CONNECTOR_DATABASE_URL"] = shared_postgres().new_database()
        yield env


def main():
    measures, databases = {"rate": rate, "waiting": waiting}, ["sqlite", "postgres"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", nargs="?", choices=measures, help="default: both")
    parser.add_argument("--database", choices=databases, help="default: both")
    parser.add_argument("--count", type=int, help="of executions; default: 1,000 for rate and 5,000 for waiting")
    chosen = parser.parse_args()
    # The agent inherits the limit, and holds a socket for each waiting execution.
    _, most_files = psutil.Process().rlimit(psutil.RLIMIT_NOFILE)
    psutil.Process().rlimit(psutil.RLIMIT_NOFILE, (most_files, most_files))
    for name in [chosen.measure] if chosen.measure else measures:
        for database in [chosen.database] if chosen.database else databases:
            print(f"{name} on {database}, with a load average of {psutil.getloadavg()[0]:.1f} at the start")
            with empty_store(database) as env, own_agent("python-1.0") as agent:
                asyncio.run(measures[name](env, agent, *filter(None, [chosen.count])))


if __name__ == "__main__":
    main()
