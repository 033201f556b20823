"""The types of numeric flags."""

import math
from typing import Any

import click


class FiniteNumber(click.FloatRange):
    """A range of numbers that refuses `nan` and `inf`."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


POSITIVE = FiniteNumber(min=0, min_open=True)
COUNT = click.IntRange(min=1)
DEPTH = click.IntRange(10, 240)  # orjson writes 255 levels, and a reply wraps the data in some of its own
