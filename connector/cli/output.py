"""Writes results to standard output and notes to standard error, with control characters escaped for terminals."""

import json
import os
import re
import sys
from typing import Any

import click

# Control characters other than tab and line feed, and the marks that reorder text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_controls(text: str) -> str:
    """Escapes each control character as JSON does, so that JSON stays valid."""
    return _CONTROLS.sub(lambda match: "" if match[0] == "\r" else f"\\u{ord(match[0]):04x}", text)


def write(text: str) -> None:
    """A pipe or a file gets the exact text, in UTF-8."""
    shown = escape_controls(text) if sys.stdout.isatty() else text
    try:
        sys.stdout.buffer.write(shown.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:  # a ConnectionError tells the executor that its caller has left
        raise ConnectionError(f"Standard output cannot be written: {error.strerror}.") from None


def write_json(value: Any, *, indent: int | None = 2) -> None:
    write(json.dumps(value, indent=indent, ensure_ascii=False) + "\n")


def styled(text: str, color: str | None = None, *, bold: bool = False) -> str:
    """For `click.echo`, which drops the style outside a terminal."""
    text = escape_controls(text).encode(errors="backslashreplace").decode()
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=color, bold=bold or None)


def note(text: str, color: str | None = None) -> None:
    click.echo(styled(text, color), err=True)
