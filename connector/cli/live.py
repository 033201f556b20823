"""An answer's text, written while it arrives."""

import shutil
import sys
import unicodedata
from abc import ABC, abstractmethod
from typing import Any

import click

from connector.cli.output import harmless, note, styled, write
from connector.items import Item

_CLEAR_LINE = "\r\x1b[K"
_REPLACED = "The agent replaced the text above. Its new text follows."


class Display(ABC):
    """Follows the events' `delta` and `reset`."""

    def __init__(self) -> None:
        self._written: list[str] = []

    async def watch(self, events: list[Item]) -> None:
        for event in events:
            self._show(event["json"])

    @abstractmethod
    def _show(self, event: dict[str, Any]) -> None: ...

    def finish(self, text: str) -> None:
        """Leaves this text on show, as a whole line."""
        self._become(text)
        self.end_line()

    def end_line(self) -> None:
        if self._written and not self._written[-1].endswith("\n"):
            self._append("\n")

    def _append(self, text: str) -> None:
        if text:
            write(text)
            self._written.append(text)

    def _become(self, text: str) -> None:
        written = "".join(self._written)
        if text.startswith(written):
            self._append(text[len(written) :])
        else:
            self._take_back(written)
            self._written.clear()
            self._append(text)

    def _take_back(self, written: str) -> None:
        self.end_line()
        note(_REPLACED, "yellow")


class Pipe(Display):
    """What is written stays, so the text of working statuses, which may be mere progress notes, is held back."""

    def __init__(self) -> None:
        super().__init__()
        self._held: list[str] = []
        self._starts_over = False

    def _show(self, event: dict[str, Any]) -> None:
        if event["reset"]:
            self._held.clear()
            self._starts_over = True
        self._held.append(event["delta"])
        if event["event"] == "artifact" and event["delta"]:
            (self._become if self._starts_over else self._append)("".join(self._held))
            self._held.clear()
            self._starts_over = False


class Terminal(Display):
    """Shows the task's state until there is text, and erases text that the agent replaces."""

    def __init__(self) -> None:
        super().__init__()
        self._has_state_line = False

    def show_state(self, state: str) -> None:
        if not self._written and sys.stderr.isatty():
            click.echo(_CLEAR_LINE + styled(f"{state}…", "bright_black"), nl=False, err=True)
            self._has_state_line = True

    def _show(self, event: dict[str, Any]) -> None:
        (self._become if event["reset"] else self._append)(event["delta"])
        if event["state"]:
            self.show_state(event["state"])

    def end_line(self) -> None:
        self._clear_state_line()
        super().end_line()

    def _append(self, text: str) -> None:
        if text:
            self._clear_state_line()
        super()._append(text)

    def _clear_state_line(self) -> None:
        if self._has_state_line:
            click.echo(_CLEAR_LINE, nl=False, err=True)
            self._has_state_line = False

    def _take_back(self, written: str) -> None:
        columns, height = shutil.get_terminal_size()
        rows = sum(_rows(line, columns) for line in harmless(written).split("\n"))
        if rows > height:  # the start has scrolled out of the cursor's reach
            super()._take_back(written)
        else:
            click.echo("\x1b[A" * (rows - 1) + "\r\x1b[J", nl=False)


def _rows(line: str, columns: int) -> int:
    rows, column = 1, 0
    for character in line.expandtabs():
        if unicodedata.category(character) not in ("Mn", "Me", "Cf"):
            width = 2 if unicodedata.east_asian_width(character) in "WF" else 1
            rows, column = (rows + 1, width) if column + width > columns else (rows, column + width)
    return rows
