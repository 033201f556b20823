"""File content for a request, read only when it is sent. Pure modules may import this."""

from collections.abc import Iterator
from pathlib import Path

SLICE_BYTES = 3 * 128 * 1024  # a multiple of three, so that slices encoded as base64 join without padding


class Blob:
    """Bytes, in memory or in a file, that appear in JSON as base64 text."""

    __slots__ = ("_source", "size")

    def __init__(self, source: bytes | Path) -> None:
        self._source = source
        self.size = source.stat().st_size if isinstance(source, Path) else len(source)

    def read(self) -> bytes:
        return self._source.read_bytes() if isinstance(self._source, Path) else self._source

    def slices(self) -> Iterator[bytes | memoryview]:
        starts = range(0, self.size, SLICE_BYTES)
        if not isinstance(self._source, Path):
            view = memoryview(self._source)
            yield from (view[start : start + SLICE_BYTES] for start in starts)
            return
        with self._source.open("rb") as file:
            for start in starts:
                wanted = min(SLICE_BYTES, self.size - start)
                if len(piece := file.read(wanted)) < wanted:
                    raise OSError(f"{self._source.name} got shorter while it was being sent")
                yield piece
