"""Collects content from the places where an answer can be: artifacts, and sequences of messages.

Each `add` returns the text that it appended to the whole, or None if the whole changed in another way.
That keeps the deltas of a long stream linear.
"""

from collections.abc import Iterable
from typing import Any

from connector.a2a.model import NOTHING, Content, File
from connector.a2a.wire.reading import joined

ARTIFACT_SEPARATOR = "\n\n"
_LONGER_THAN_A_TOKEN = 64


class _Pieces:
    """Content that arrives in pieces. The text is joined when it is asked for, not as it grows."""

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
    """A turn's artifacts, in the order in which they first arrived."""

    def __init__(self) -> None:
        self._by_id: dict[str, _Pieces] = {}
        self._newest = ""
        self._with_text: set[str] = set()
        self.filled = False

    def __contains__(self, artifact_id: object) -> bool:
        return artifact_id in self._by_id

    def has_start_of(self, artifact_id: str, whole: Content) -> bool:
        return artifact_id in self._by_id and whole.text.startswith(self._by_id[artifact_id].content().text)

    def add(self, artifact_id: str | None, content: Content, append: bool) -> str | None:
        if not artifact_id:
            artifact_id = self._newest if append and self._newest else f"#{len(self._by_id)}"
        pieces, text = self._by_id.get(artifact_id), content.text
        if pieces and append and pieces.texts and text and not content.data and not content.files:
            pieces.texts.append(text)
            return text if artifact_id == self._newest else None
        if not content:
            return ""  # an empty last chunk often lacks `append`, and is not meant to erase the artifact
        self.filled = True
        separator = ARTIFACT_SEPARATOR if text and self._with_text else ""
        if pieces is None or not append:
            self._by_id[artifact_id] = _Pieces()
            self._with_text.discard(artifact_id)
        self._by_id[artifact_id].put(content)
        if text:
            self._with_text.add(artifact_id)
        if pieces is None:
            self._newest = artifact_id
            return separator + text
        return "" if append and not text else None

    def apply_snapshot(self, stored: dict[str, Content], *, turn_ended: bool) -> None:
        """Replaces the artifacts with a snapshot's, unless that would lose text."""
        if not stored:
            return
        if self._with_text:
            stored_text = joined(list(stored.values()), ARTIFACT_SEPARATOR).text
            if not stored_text:
                stored = self._with_streamed_text(stored)
            elif not turn_ended and len(text := self.content().text) > len(stored_text) and stored_text in text:
                return  # a store that lags, or that keeps only the last chunk
        self._by_id, self._with_text = {}, set()
        for artifact_id, content in stored.items():
            self.add(artifact_id, content, False)

    def _with_streamed_text(self, stored: dict[str, Content]) -> dict[str, Content]:
        merged = {key: pieces.content() for key, pieces in self._by_id.items() if pieces.texts}
        for key, content in stored.items():
            merged[key] = Content(merged.get(key, NOTHING).text, content.data, content.files)
        return merged

    def content(self) -> Content:
        contents = [pieces.content() for pieces in self._by_id.values()]
        return contents[0] if len(contents) == 1 else joined(contents, ARTIFACT_SEPARATOR)


class MessageSequence(_Pieces):
    """Messages or progress notes. They are pieces to join, or growing copies if each starts with the one before."""

    __slots__ = ("_run_length", "_run_start", "last")

    def __init__(self, contents: Iterable[Content] = ()) -> None:
        super().__init__()
        # The last run of texts that each start with the one before: its index, and the length of its first text.
        self._run_start = self._run_length = 0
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
        if not before or not text.startswith(before):
            self._run_start, self._run_length = len(texts) - 1, len(text)
        elif len(before) >= _LONGER_THAN_A_TOKEN and len(text) > self._run_length:
            only_grew = were_copies or len(texts) == self._run_start + 2
            del texts[self._run_start : -1]  # surely copies, whatever follows
            return text[len(before) :] if only_grew else None
        if self._are_copies() != were_copies:
            return None
        return text[len(before) :] if were_copies else text

    def _are_copies(self) -> bool:
        return not self._run_start and bool(self.texts) and len(self.texts[-1]) > self._run_length

    def content(self) -> Content:
        return Content(self.texts[-1] if self._are_copies() else "".join(self.texts), self.data, self.files)
