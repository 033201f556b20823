"""What an agent says, spelled as in A2A 0.3. Replies are read by shape, so they do for a fake of any version."""

TASK_ID, CONTEXT_ID = "task-1", "context-1"


def _parts(values):
    return [{"kind": "text", "text": value} if isinstance(value, str) else value for value in values]


def says(*parts, role="agent", **members):
    return {"kind": "message", "role": role, "parts": _parts(parts), **members}


def _status(state, words, timestamp):
    status = {"state": state, "message": says(words) if words else None, "timestamp": timestamp}
    return {key: value for key, value in status.items() if value}


def task(state, words=None, *, at=None, history=(), **artifacts):
    """Each further keyword is an artifact's id, with its part or its list of parts."""
    return {
        "kind": "task",
        "id": TASK_ID,
        "contextId": CONTEXT_ID,
        "status": _status(state, words, at),
        "history": list(history),
        "artifacts": [
            {"artifactId": key, "parts": _parts(parts if isinstance(parts, list) else [parts])}
            for key, parts in artifacts.items()
        ],
    }


def update(state, words=None, *, at=None):
    return {"kind": "status-update", "taskId": TASK_ID, "contextId": CONTEXT_ID, "status": _status(state, words, at)}


def piece(part, artifact="a", *, append=True, **members):
    body = {"artifactId": artifact, "parts": _parts([part]), **members}
    return {"kind": "artifact-update", "taskId": TASK_ID, "contextId": CONTEXT_ID, "artifact": body, "append": append}


def printed(events):
    """What a caller sees who follows the rule for `delta` and `reset`."""
    screen = ""
    for event in events:
        screen = event["delta"] if event["reset"] else screen + event["delta"]
    return screen
