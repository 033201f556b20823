"""An A2A 1.0 agent that costs almost nothing, since it replays prepared bytes. It prints its URL.

A message with a file is answered with the file's size and checksum. Otherwise the first word chooses:

    tokens N    a stream of N one-token events, each in an HTTP chunk of its own, as real servers send them
    drip N      the same, with a pause after each, so that no two arrive together
    line N      one event with N characters
    file N      a file of N bytes
    hold        one token, and then silence
    (other)     the text itself
"""

import asyncio
import re
import resource
import sys
import zlib
from contextlib import suppress
from functools import lru_cache

import orjson
import pybase64
import uvloop

IDS = {"taskId": "8c6f3e5a-52b1-4d0e-9a57-3f1c2b7d9e40", "contextId": "1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed"}
STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
STREAM_END = b"0\r\n\r\n"
DRIP_SECONDS = 0.001


def tokens(count):
    return [f" w{index % 1000}" for index in range(count)]


def receipt(data):
    return f"{len(data)} bytes, {zlib.crc32(data):08x}"


def card(host):
    interface = {"url": f"http://{host}/", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
    modes = {"defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"]}
    about = {"name": "Replay", "description": "Replays prepared answers.", "version": "1", "skills": []}
    return about | modes | {"supportedInterfaces": [interface], "capabilities": {"streaming": True}}


def status(state):
    return {"state": f"TASK_STATE_{state}", "timestamp": "2026-01-01T00:00:00Z"}


def task(state, **members):
    return {"task": {"id": IDS["taskId"], "contextId": IDS["contextId"], "status": status(state), **members}}


def artifact(part):
    return {"artifactId": "answer", "parts": [part]}


def response(result, request_id):
    return orjson.dumps({"jsonrpc": "2.0", "id": request_id, "result": result})


def whole(body):
    return b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


def parts_of_answer(text):
    match text.split():
        case ["tokens" | "drip", count]:
            return [{"text": token} for token in tokens(int(count))]
        case ["line", length]:
            return [{"text": "x" * int(length)}]
        case ["file", size]:
            return [{"raw": pybase64.b64encode_as_string(bytes(int(size))), "filename": "zeros.bin"}]
    return [{"text": text}]


@lru_cache(maxsize=4)
def event_tails(text):
    """Each event from after its request id, which is all that differs between two replays."""
    updates = [
        {"artifactUpdate": IDS | {"artifact": artifact(part), "append": index > 0}}
        for index, part in enumerate(parts_of_answer(text))
    ]
    results = [task("WORKING"), *updates, {"statusUpdate": IDS | {"status": status("COMPLETED")}}]
    return [b',"result":%b}\n\n' % orjson.dumps(result) for result in results]


async def stream(text, request_id, writer):
    head = b'data: {"jsonrpc":"2.0","id":' + orjson.dumps(request_id)
    chunks = [b"%x\r\n%b%b\r\n" % (len(head) + len(tail), head, tail) for tail in event_tails(text)]
    if text == "hold":
        writer.write(b"".join([STREAM_HEAD, *chunks[:-1]]))
    elif text.startswith("drip"):
        for chunk in (STREAM_HEAD, *chunks, STREAM_END):
            writer.write(chunk)
            await asyncio.sleep(DRIP_SECONDS)
    else:
        writer.write(b"".join([STREAM_HEAD, *chunks, STREAM_END]))


async def answer(call, writer):
    last = call["params"]["message"]["parts"][-1]
    text = receipt(pybase64.b64decode(last["raw"])) if "raw" in last else last.get("text", "data")
    if call["method"] == "SendStreamingMessage":
        await stream(text, call["id"], writer)
    else:
        done = task("COMPLETED", artifacts=[artifact(parts_of_answer(text)[0])])
        writer.write(whole(response(done, call["id"])))


async def converse(reader, writer):
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            if length := re.search(rb"content-length: *([1-9]\d*)", head):
                await answer(orjson.loads(await reader.readexactly(int(length[1]))), writer)
            else:
                writer.write(whole(orjson.dumps(card(re.search(rb"host: *(\S+)", head)[1].decode()))))
    writer.close()


async def main():
    server = await asyncio.start_server(converse, "127.0.0.1", 0, backlog=4096, limit=1 << 22)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    uvloop.run(main())
