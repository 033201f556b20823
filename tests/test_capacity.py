"""Slots that are shared between hosts."""

import asyncio
import random

import pytest

from connector.capacity import HostSlots, host_of


def take_all(slots, host):
    return sum(slots.try_acquire(host) for _ in range(1000))


def test_one_host_may_take_the_total_and_each_further_one_half_of_what_is_left():
    slots = HostSlots(64)
    assert [take_all(slots, host) for host in "abcdefg"] == [64, 8, 4, 2, 1, 1, 0]
    assert slots.in_use == slots.with_reserve == 80


async def test_a_freed_slot_goes_to_the_host_that_holds_the_fewest():
    slots = HostSlots(1)
    assert slots.try_acquire("a") and slots.try_acquire("b")
    first, second = (asyncio.create_task(slots.acquire(host)) for host in "ac")
    await asyncio.sleep(0)
    slots.release("b")
    await second
    assert not first.done()
    slots.release("a")
    await first


async def test_no_slot_is_lost_when_waiters_are_canceled():
    slots, chance = HostSlots(3), random.Random(1)

    async def work(host):
        async with slots.slot(host):
            assert slots.in_use <= slots.with_reserve
            await asyncio.sleep(0)

    tasks = [asyncio.create_task(work(chance.choice("abcd"))) for _ in range(500)]
    while pending := [task for task in tasks if not task.done()]:
        await asyncio.sleep(0)
        chance.choice(pending[:10]).cancel()
    assert {task.exception() for task in tasks if not task.cancelled()} == {None}
    assert (slots.in_use, take_all(slots, "a")) == (0, 3)


@pytest.mark.parametrize("url", ["https://A.example:81/x?y", " http://me:p@ss@a.example:81", "a.example:81"])
def test_a_host_is_its_name_and_port(url):
    assert host_of(url) == "a.example:81"
