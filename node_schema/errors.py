"""The errors for invalid parameters and invalid descriptions."""

from collections.abc import Iterable
from pathlib import Path

Problem = tuple[str, str]
"""A path such as `files[0].url`, and what is wrong there."""


class ParameterError(ValueError):
    """All problems in a caller's parameters, each with its path."""

    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        return _listed(self.problems)


class DescriptionError(ValueError):
    """All problems in one description file, each with its path."""

    def __init__(self, file: Path, problems: list[Problem]) -> None:
        super().__init__(file, problems)
        self.file = file
        self.problems = problems

    def __str__(self) -> str:
        return f"{self.file}: {_listed(self.problems)}"


def _listed(problems: list[Problem]) -> str:
    return "; ".join(f"{path}: {message}" if path else message for path, message in problems)


def suggestion(name: object, known: Iterable[str]) -> str:
    """A "did you mean" suffix for an error about an unknown name. It is empty if no known name is close."""
    from difflib import get_close_matches

    folded = {one.casefold(): one for one in known}
    nearest = get_close_matches(str(name)[:100].casefold(), folded, n=1)
    return f" (did you mean {folded[nearest[0]]}?)" if nearest else ""
