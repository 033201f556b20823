"""Takes finished tool calls out of an answer's data, and finds a question that is asked in data."""

from collections.abc import Sequence
from typing import Any

from connector.a2a.model import Content, ToolCall, ToolResult
from connector.a2a.wire.frameworks import words

_ID_KEYS = ("id", "call_id", "callId", "tool_call_id", "toolCallId", "tool_use_id", "name")
_ASKING_TOOLS = frozenset({"ask", "input", "question", "confirm", "confirmation", "clarify", "clarification", "human"})
_QUESTION_KEYS = ("question", "hint")
_QUESTION_KEYS_WHEN_ASKING = ("message", "prompt", "text", "query")
_SEARCH_DEPTH = 5


def is_tool_data(value: Any) -> bool:
    return type(value) is ToolCall or type(value) is ToolResult


def plain(data: Sequence[Any]) -> list[Any]:
    """The data as ordinary JSON values."""
    return [dict(value) if is_tool_data(value) else value for value in data]


def without_finished_calls(content: Content) -> Content:
    """Leaves out tool results and their calls. If nothing else would be left, the results are the answer."""
    results = [value for value in content.data if type(value) is ToolResult]
    if not results:
        return content
    # A result finishes only the calls before it: without ids, a later call of the same tool looks the same.
    last_result = {_call_id(value): index for index, value in enumerate(content.data) if type(value) is ToolResult}
    rest = [
        value
        for index, value in enumerate(content.data)
        if not is_tool_data(value) or index > last_result.get(_call_id(value), -1)
    ]
    return Content(content.text, rest if content.text or rest or content.files else results, content.files)


def _call_id(value: dict[str, Any]) -> str:
    return next((str(value[key]) for key in _ID_KEYS if value.get(key)), "")


def question_in(data: Sequence[Any]) -> str | None:
    """The questions in a waiting task's data. The `message` of a tool that sends mail, say, is not a question."""
    questions: list[str] = []
    for value in data:
        if type(value) is not ToolResult:
            asks = type(value) is not ToolCall or not _ASKING_TOOLS.isdisjoint(words(value.get("name")))
            depth = 2 if type(value) is ToolCall else 1  # the tool's own arguments, not those of a call to confirm
            found = _texts_under(_QUESTION_KEYS, value, _SEARCH_DEPTH)
            questions += found or (_texts_under(_QUESTION_KEYS_WHEN_ASKING, value, depth) if asks else [])
    return "\n".join(dict.fromkeys(questions)) or None


def _texts_under(keys: Sequence[str], value: Any, depth: int) -> list[str]:
    """The texts under the first of the keys that is found, at the highest level that has one."""
    level = [value]
    for _ in range(depth):
        objects = [one for one in level if isinstance(one, dict)]
        for key in keys:
            if texts := [one[key] for one in objects if type(one.get(key)) is str and one[key]]:
                return texts
        lists = [one for one in level if type(one) is list]
        level = [member for members in (*map(dict.values, objects), *lists) for member in members]
    return []
