"""Reads the marks with which agent frameworks set reasoning, tool calls and scratch output apart from the answer.

The protocol has no such marks. Each framework puts its own prefix on the same few words, so only those words count.
"""

import re
from functools import lru_cache
from itertools import takewhile
from typing import Any

from connector.a2a.model import Json, Label, Task, ToolCall, ToolResult

_REASONING = frozenset({"reasoning", "thinking", "thought", "thoughts"})
_TYPE_KEYS = frozenset({"type", "kind", "channel"})
_NOT_THE_CONTENT = frozenset({"model", "task", "agent", "skill", "question", "problem", "request", "config"})
_ABOUT_THOUGHTS = frozenset({"has", "had", "include", "includes", "show", "enable", "use", "used", "with", "of", "no"})
_TOOL_TYPES = {
    **dict.fromkeys(("function call", "tool call", "tool use"), ToolCall),
    **dict.fromkeys(("function response", "function result", "tool response", "tool result"), ToolResult),
}
_FILLERS = frozenset({"agent", "model", "llm", "internal", "trace", "step", "steps", "content", "stream", "artifact"})
_SCRATCH = _REASONING | {"scratch", "scratchpad"}
_TOOL_NOTICES = frozenset({"notification", "notice", "call", "calls", "start", "end", "use", "status", "progress"})
_STREAMING = frozenset({"streaming", "streamed"})
_PIECES = frozenset({"stream", "delta", "token", "partial"})  # these have other meanings too, as in `token_price`
_OUTPUT = _PIECES | _FILLERS | {"text", "answer", "reply", "response", "result", "output", "message", "chunk", "part"}
_COUNTERS = re.compile(r"[0-9a-f-]{8,}|\d+")
_LONGEST_NAME = 100
_GENERATED_ID_LENGTH = 16
_LANGGRAPH_STATUS = "Task completed successfully"


def words(name: object) -> tuple[str, ...]:
    """The lower-case words of a name in any style, such as `tool_call` or `toolCall`."""
    return _words(name[-_LONGEST_NAME:]) if type(name) is str else ()


@lru_cache(1024)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))


def marks_reasoning(metadata: Any, depth: int = 3) -> bool:
    """Finds `adk_thought: true` (Google ADK, kagent), `coderAgent: {kind: thought}` (Gemini CLI) and their like."""
    for key, value in metadata.items() if type(metadata) is dict and depth else ():
        name = words(key)
        if not name:
            continue
        if value is True or value == "true":
            is_thought = name[-1] == "thought" and _ABOUT_THOUGHTS.isdisjoint(name[-2:-1])
            found = is_thought or (name[-1] in _REASONING and name[-2:-1] == ("is",))
        elif type(value) is str:
            is_type = name[-1] in _TYPE_KEYS and _NOT_THE_CONTENT.isdisjoint(name[-2:-1])
            found = is_type and value.lower() in _REASONING
        else:
            found = _NOT_THE_CONTENT.isdisjoint(name[:1]) and marks_reasoning(value, depth - 1)
        if found:
            return True
    return False


def marks_partial(metadata: Any) -> bool:
    """Finds `adk_partial: true` and its like. Google ADK for Go streams into a scratch artifact with that mark."""
    items = metadata.items() if type(metadata) is dict else ()
    return any(value is True and words(key)[-1:] == ("partial",) for key, value in items)


def as_tool_data(data: Any, metadata: Json | None) -> Any:
    """The data as a ToolCall or ToolResult if it has a mark such as `adk_type: function_call` (Google ADK, kagent)."""
    for key, value in metadata.items() if metadata and type(data) is dict else ():
        if _TYPE_KEYS.intersection(words(key)[-1:]) and (kind := _TOOL_TYPES.get(" ".join(words(value)))):
            return kind(data)
    return data


def label_of(artifact: Json) -> Label:
    """What an artifact's name and marks say about it. Without a name, an id such as `reasoning-1` can say it too."""
    artifact_id = artifact.get("artifactId")
    name = artifact.get("name") or artifact_id
    named = set(words(name))
    is_generated = type(name) is not str or (name == artifact_id and len(name) >= _GENERATED_ID_LENGTH)
    is_scratch = bool(named & _SCRATCH) and named <= _SCRATCH | _FILLERS
    is_notice = "tool" in named and bool(named & _TOOL_NOTICES) and named <= _TOOL_NOTICES | _FILLERS | {"tool"}
    is_piece = bool(named & _PIECES) and _OUTPUT.issuperset(words(_COUNTERS.sub(" ", str(name))))
    is_streamed = is_piece or bool(named & _STREAMING)
    return Label(
        "" if is_generated else _COUNTERS.sub("", str(name)),
        secondary=is_scratch or is_notice,
        streamed=is_streamed or marks_partial(artifact.get("metadata")),
    )


def with_langgraph_reply(task: Task) -> Task:
    """LangGraph streams its last reply as an artifact, but stores it only in the history, behind a fixed status."""
    if task.status.content.text == _LANGGRAPH_STATUS and str(task.task_id).startswith(f"{task.context_id}:"):
        this_turn = takewhile(lambda message: message.from_agent, reversed(task.history))
        if reply := next((message.content for message in this_turn if message.content.text), None):
            task.status.message, task.artifacts = None, {"#0": reply}
    return task
