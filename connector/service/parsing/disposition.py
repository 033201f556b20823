"""The names in a part's Content-Disposition. aiohttp's parser gives up on a file name with two semicolons."""

import re
from urllib.parse import unquote

_PARAMETER = re.compile(r';\s*([\w*]+)=(?:"((?:\\.|[^"\\])*)"|([^;]*))')
_ESCAPE = re.compile(r'\\(["\\])')


def names_in(header: str) -> tuple[str | None, str | None]:
    """The field's name and the file's."""
    values = {
        key.lower(): _ESCAPE.sub(r"\1", quoted) or bare.strip()
        for key, quoted, bare in _PARAMETER.findall(readable(header))
    }
    return _value(values, "name"), _value(values, "filename")


def readable(header: str) -> str:
    """Older clients write a header in Latin-1, which aiohttp turns into text that JSON cannot hold."""
    written = header.encode(errors="surrogateescape")
    try:
        return written.decode()
    except UnicodeDecodeError:
        return written.decode("latin-1")


def _value(values: dict[str, str], key: str) -> str | None:
    match values.get(f"{key}*", "").split("'", 2):
        case [charset, _language, text]:
            return unquote(text, charset or "utf-8")
    return values.get(key)
