"""How single agent frameworks store their answer, and mark what is not part of it."""

from itertools import takewhile

from connector.a2a.model import Task

THOUGHT_MARKS = ("adk_thought", "thought", "kagent_thought")  # Google ADK, Gemini, kagent
_LANGGRAPH_STATUS = "Task completed successfully"


def with_langgraph_reply(task: Task) -> Task:
    """LangGraph streams its last reply as an artifact, but stores it only in the history, behind a fixed status."""
    if task.status.content.text == _LANGGRAPH_STATUS and str(task.task_id).startswith(f"{task.context_id}:"):
        this_turn = takewhile(lambda message: message.from_agent, reversed(task.history))
        if reply := next((message.content for message in this_turn if message.content.text), None):
            task.status.message, task.artifacts = None, {"#0": reply}
    return task
