"""Collects the problems of a workflow, so that one error can report them all."""

from collections.abc import Iterator
from contextlib import contextmanager

from connector.errors import Code, ConnectorError, cause_of, invalid_all

_MAX_SHOWN = 100
_UNSUPPORTED_HINT = "Nothing was run. Change, disable or remove these parts, or run the workflow in n8n."


class Problems:
    """The invalid and unsupported parts of one workflow, each with its path."""

    def __init__(self) -> None:
        self._problems: dict[tuple[str, str], None] = {}
        self._code: Code = "invalid_parameters"

    def invalid(self, path: str, problem: str) -> None:
        self._problems[path, problem] = None

    def unsupported(self, path: str, problem: str = "is not supported") -> None:
        self.invalid(path, problem)
        self._code = "unsupported"

    @contextmanager
    def collect(self, path: str) -> Iterator[None]:
        """Records an error from the block as a problem, and does not raise it."""
        try:
            yield
        except ConnectorError as error:
            if error.code == "unsupported":
                self.unsupported(path, error.message)
            else:
                self.invalid(path, cause_of(error) if error.code == "invalid_parameters" else error.message)

    def raise_any(self) -> None:
        if not self._problems:
            return
        problems = list(self._problems)
        if more := problems[_MAX_SHOWN:]:
            problems[_MAX_SHOWN:] = [("", f"and {len(more)} more")]
        hint = _UNSUPPORTED_HINT if self._code == "unsupported" else "Nothing was run. Correct it and run again."
        raise invalid_all(problems, hint, self._code)
