"""Ids for messages, tasks and contexts."""

from uuid import uuid4


def new_id() -> str:
    return str(uuid4())
