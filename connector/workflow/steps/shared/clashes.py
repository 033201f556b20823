"""How Merge makes one item of several whose fields have the same names."""

from collections.abc import Sequence
from typing import Any

from connector.workflow.load.form import Form
from connector.workflow.run.history import Traced
from connector.workflow.run.node_run import Turn


class Clashes:
    def __init__(self, options: Form, inputs: int) -> None:
        form = options.group("clashHandling").group("values")
        preferences = [f"preferInput{number + 1}" for number in range(inputs)]
        choice = form.choice("resolveClash", "", "preferLast", "addSuffix", *preferences)
        self.is_chosen = bool(choice)
        self.suffixes = choice == "addSuffix"
        self.preferred = preferences.index(choice) if choice in preferences else inputs - 1
        self._deep = form.choice("mergeMode", "deepMerge", "shallowMerge") == "deepMerge"
        self._keeps_filled = form.flag("overrideEmpty")

    def give(self, turn: Turn, row: Sequence[Traced | None], also: dict[str, Any] | None = None) -> None:
        """`row` has an item or None for each input. `also` are fields to add as they are."""
        present = [(number, one) for number, one in enumerate(row) if one]
        json: dict[str, Any] = {}
        binary: dict[str, Any] = {}
        for number, one in sorted(present, key=lambda pair: pair[0] == self.preferred):
            fields = one.item["json"]
            json = self._merged(json, with_suffix(fields, number) if self.suffixes else fields)
            binary |= one.item.get("binary", {})
        turn.give(json | (also or {}), [one for _, one in present], binary)

    def _merged(self, older: dict[Any, Any], newer: dict[Any, Any]) -> dict[Any, Any]:
        return older | {key: self._member(older[key], value) if key in older else value for key, value in newer.items()}

    def _member(self, older: Any, newer: Any) -> Any:
        if self._keeps_filled and newer in (None, ""):
            return older
        if self._deep and isinstance(older, dict) and isinstance(newer, dict):
            return self._merged(older, newer)
        if self._deep and isinstance(older, list) and isinstance(newer, list):
            return list(self._merged(dict(enumerate(older)), dict(enumerate(newer))).values())
        return newer


def with_suffix(json: dict[str, Any], input_number: int) -> dict[str, Any]:
    return {f"{key}_{input_number + 1}": value for key, value in json.items()}
