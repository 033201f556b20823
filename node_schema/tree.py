"""Walks the properties, options and groups of a description, at any depth."""

from collections.abc import Iterator

from node_schema.values import Json


def nested(members: list[Json], path: str = "") -> Iterator[tuple[str, Json]]:
    """Every member at any depth, with its path."""
    for index, member in enumerate(members):
        yield f"{path}[{index}]", member
        for key in ("options", "values"):
            yield from nested(member.get(key, []), f"{path}[{index}].{key}")


def routings_in(members: list[Json], path: str = "") -> Iterator[tuple[str, Json]]:
    return ((f"{where}.routing", one["routing"]) for where, one in nested(members, path) if "routing" in one)
