"""The places where an answer can be: artifacts, and runs of messages.

Each `add` returns the text that it put at the end of the whole, or None if the whole changed in any other way.
That is what keeps the deltas of a long stream linear.
"""

from collections.abc import Iterable
from typing import Any

from connector.a2a.model import NOTHING, Content, File
from connector.a2a.wire.reading import joined

ARTIFACT_SEPARATOR = "\n\n"


class _Pile:
    """Pieces of content. Its text is joined when asked for, not as it grows."""

    __slots__ = ("data", "files", "texts")

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.data: list[Any] = []
        self.files: list[File] = []

    def put(self, content: Content) -> None:
        if content.text:
            self.texts.append(content.text)
        self.data += content.data
        self.files += content.files

    def content(self) -> Content:
        if len(self.texts) > 1:
            self.texts = ["".join(self.texts)]
        return Content("".join(self.texts), self.data, self.files)


class Artifacts:
    def __init__(self) -> None:
        self._piles: dict[str, _Pile] = {}
        self._newest = ""
        self._with_text: set[str] = set()
        self.filled = False

    def __contains__(self, artifact_id: object) -> bool:
        return artifact_id in self._piles

    def begins(self, artifact_id: str, whole: Content) -> bool:
        """Whether we have some of that artifact, and its text is the start of `whole`."""
        return artifact_id in self._piles and whole.text.startswith(self._piles[artifact_id].content().text)

    def add(self, artifact_id: str | None, content: Content, append: bool) -> str | None:
        if not artifact_id:
            artifact_id = self._newest if append and self._newest else f"#{len(self._piles)}"
        pile = self._piles.get(artifact_id)
        text = content.text
        if pile and append and pile.texts and text and not content.data and not content.files:
            pile.texts.append(text)
            return text if artifact_id == self._newest else None
        if not content:
            return ""  # an empty closing chunk often lacks `append`, and is not meant to wipe the artifact
        self.filled = True
        separator = ARTIFACT_SEPARATOR if text and self._with_text else ""
        if pile is None or not append:
            self._piles[artifact_id] = _Pile()
            self._with_text.discard(artifact_id)
        self._piles[artifact_id].put(content)
        if text:
            self._with_text.add(artifact_id)
        if pile is None:
            self._newest = artifact_id
            return separator + text
        return "" if append and not text else None

    def adopt(self, stored: dict[str, Content], *, turn_ended: bool) -> None:
        """Takes a snapshot's artifacts in place of ours, unless that would lose text."""
        if not stored:
            return
        if self._with_text:
            theirs = joined(list(stored.values()), ARTIFACT_SEPARATOR).text
            if not theirs:
                stored = self._with_our_text(stored)
            elif not turn_ended and len(ours := self.content().text) > len(theirs) and theirs in ours:
                return  # a store that lags, or that keeps only the last chunk
        self._piles, self._with_text = {}, set()
        for artifact_id, content in stored.items():
            self.add(artifact_id, content, False)

    def _with_our_text(self, stored: dict[str, Content]) -> dict[str, Content]:
        merged = {key: pile.content() for key, pile in self._piles.items() if pile.texts}
        for key, content in stored.items():
            merged[key] = Content(merged.get(key, NOTHING).text, content.data, content.files)
        return merged

    def content(self) -> Content:
        contents = [pile.content() for pile in self._piles.values()]
        return contents[0] if len(contents) == 1 else joined(contents, ARTIFACT_SEPARATOR)


class Series(_Pile):
    """Messages or statuses: growing copies if each starts with the one before and they do grow, otherwise deltas."""

    __slots__ = ("_each_extends", "last")

    def __init__(self, contents: Iterable[Content] = ()) -> None:
        super().__init__()
        self._each_extends = True
        self.last = NOTHING
        for content in contents:
            self.add(content)

    @property
    def filled(self) -> bool:
        return self.last is not NOTHING

    def add(self, content: Content) -> str | None:
        if not content:
            return ""
        texts, text, were_copies = self.texts, content.text, self._are_copies()
        before = texts[-1] if texts else ""
        self.put(content)
        self.last = content
        if not text:
            return ""
        self._each_extends = self._each_extends and text.startswith(before)
        if self._are_copies() != were_copies:
            return None
        return text[len(before) :] if were_copies else text

    def _are_copies(self) -> bool:
        texts = self.texts
        return self._each_extends and bool(texts) and len(texts[-1]) > len(texts[0])

    def content(self) -> Content:
        texts = self.texts
        return Content(texts[-1] if self._are_copies() else "".join(texts), self.data, self.files)
