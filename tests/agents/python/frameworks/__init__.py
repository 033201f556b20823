"""Agents served by frameworks' own A2A code. Each has `reply` where its language model would be."""

import asyncio
import re

from behaviour import RUNS


async def reply(said):
    """Yields tokens, given what the user has said in this conversation. The last message's first word chooses them.

    recall          the conversation's first message
    fail            raises "The model gave up."
    anything else   the message itself, word by word
    """
    RUNS[said[-1]] += 1
    if said[-1].startswith("fail"):
        raise RuntimeError("The model gave up.")
    for token in re.findall(r"\s*\S+", said[0] if said[-1].startswith("recall") else said[-1]):
        await asyncio.sleep(0.01)
        yield token


async def whole_reply(said):
    return "".join([token async for token in reply(said)])
