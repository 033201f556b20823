"""Compressed bodies, and the names of uploads as different clients write them."""

import gzip
import json
import random
import zlib

import pytest

from tests.service.agent import compressed_gigabyte
from tests.support.service import SEND, service_process

MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
PACKERS = {
    "gzip": ("gzip", gzip.compress),
    "joined": ("GZIP", lambda body: gzip.compress(body[:9]) + gzip.compress(body[9:])),
    "zlib": ("deflate", zlib.compress),
    "raw": ("deflate", lambda body: zlib.compress(body, wbits=-15)),
    "a charset": ("utf-8", bytes),
}


def upload(agent, disposition=b'name="f"; filename="a.txt"', content=b"hi"):
    part = b"--b\r\nContent-Disposition: form-data; %b\r\n\r\n%b\r\n"
    return part % (disposition, content) + part % (b'name="agentUrl"', agent.url.encode()) + b"--b--\r\n"


@pytest.mark.parametrize(("encoding", "pack"), PACKERS.values(), ids=PACKERS)
async def test_a_compressed_body_arrives_whole(service, agent, encoding, pack):
    text, headers = random.Random(1).randbytes(300_000).hex() + "x" * 300_000, {"Content-Encoding": encoding}
    await service.post(SEND, data=pack(json.dumps(agent.call(text)).encode()), headers=headers)
    await service.post(SEND, data=pack(upload(agent, b'name="message"', text.encode())), headers=headers | MULTIPART)
    assert agent.texts == [text, text]


@pytest.mark.parametrize(
    ("encoding", "body"),
    [("gzip", b"{}"), ("gzip", gzip.compress(b"{}", mtime=0)[:-4]), ("br", b"{}"), ("zstd", b"{}")],
)
async def test_a_body_that_cannot_be_decompressed_gets_the_usual_error(service, encoding, body):
    status, reply = await service.post(SEND, data=body, headers={"Content-Encoding": encoding})
    assert status == 400 and "Content-Encoding" in reply["error"]["message"]


async def test_a_refused_body_is_not_decompressed(service, monkeypatch):
    body, made, make = compressed_gigabyte(), [], zlib.decompressobj
    monkeypatch.setattr(zlib, "decompressobj", lambda *more, **keywords: made.append(1) or make(*more, **keywords))
    status, _ = await service.post(SEND, data=body, headers={"Content-Encoding": "gzip", "Origin": "null"})
    assert (status, made) == (401, [])


@pytest.mark.parametrize(
    ("disposition", "name"),
    [
        (b'name="f"; filename="a; b; name=c.txt"', "a; b; name=c.txt"),
        (b'name="f"; filename="say \\"hi\\".txt"', 'say "hi".txt'),
        ('name="f"; filename="café.txt"'.encode(), "café.txt"),
        ('name="é"; filename="café.txt"'.encode("latin-1"), "café.txt"),
        (b"name=f; filename=cafe.txt; filename*=utf-8''caf%C3%A9.txt", "café.txt"),
    ],
)
async def test_an_upload_keeps_its_name(service, agent, disposition, name):
    _, answer = await service.post(SEND, data=upload(agent, disposition), headers=MULTIPART | {"Idempotency-Key": "1"})
    assert [file["fileName"] for file in answer["files"]] == [name]


async def test_an_odd_file_name_is_not_logged(agent):
    with service_process() as served:
        async with served.client() as service:
            await service.post(SEND, data=upload(agent, b'name="f"; filename="private;b;c"'), headers=MULTIPART)
        assert '"outcome":"ok"' in served.log() and "private" not in served.log()


async def test_text_that_json_cannot_hold_is_the_caller_s_mistake_with_a_key_too(service):
    headers = {"Content-Type": "application/x-www-form-urlencoded; charset=utf-7", "Idempotency-Key": "1"}
    status, reply = await service.post(SEND, data=b"message=+2AA-", headers=headers)
    assert (status, reply["error"]["code"]) == (400, "invalid_parameters")
