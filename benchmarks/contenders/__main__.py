"""One Python contender in a process of its own: `python -m benchmarks.contenders NAME URL WORK SIZE`.

For each line on standard input it does the work once, and prints a digest of the answers.
"""

import asyncio
import hashlib
import importlib
import sys

import uvloop

IN_FLIGHT = 16


def digest(answers):
    return hashlib.sha256("\n".join(answers).encode()).hexdigest()


def file_of(size):
    return bytes(range(256)) * (size // 256)


def texts_of(count):
    return [f"Hello, agent. This is call {index}." for index in range(count)]


async def in_flight(call, values):
    """The results in order, with a fixed number of calls running at any time."""
    results, waiting = [None] * len(values), enumerate(values)

    async def work():
        for index, value in waiting:
            results[index] = await call(value)

    await asyncio.gather(*(work() for _ in range(IN_FLIGHT)))
    return results


def prepared(client, work, size):
    """The work as a function. Its input is made here, so that it is not measured."""
    if work == "calls":
        texts = texts_of(size)
        return lambda: in_flight(client.send, texts)
    if work == "items":
        texts = texts_of(size)
        return lambda: client.send_batch(texts)
    if work == "upload":
        data = file_of(size)
        return lambda: asyncio.gather(client.send_file(data))
    command, _, mode = work.partition(":")
    return lambda: asyncio.gather(client.stream(f"{command} {size}", *filter(None, [mode])))


async def main(name, url, work, size):
    client = importlib.import_module(f"benchmarks.contenders.{name}").Client()
    await client.connect(url)
    await prepared(client, work, min(int(size), 256))()
    run = prepared(client, work, int(size))
    print("ready", flush=True)
    while await asyncio.to_thread(sys.stdin.readline):
        print(digest(await run()), flush=True)


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
