"""The JSON spelling of protocols 0.1 to 0.3, which their SDKs' pydantic models read and write."""

from uuid import uuid4

from behaviour import Chunk, Reply, Status

FILE_KEYS = {"raw": "bytes", "url": "uri", "filename": "name", "mediaType": "mimeType"}


def read_parts(message):
    return [read_part(part) for part in message.model_dump(mode="json", by_alias=True, exclude_none=True)["parts"]]


def read_part(part):
    if "file" in part:
        return {new: part["file"][old] for new, old in FILE_KEYS.items() if part["file"].get(old)}
    return {key: part[key] for key in ("text", "data") if key in part}


def write_parts(parts, tag="kind"):
    return [write_part(part, tag) for part in parts]


def write_part(part, tag):
    if "raw" in part or "url" in part:
        return {tag: "file", "file": {FILE_KEYS[key]: value for key, value in part.items()}}
    return {tag: next(iter(part)), **part}


def write_message(parts, **ids):
    return {"messageId": str(uuid4()), "role": "agent", "parts": write_parts(parts), **ids}


def write_event(types, step, context):
    """The step as an event of a2a-sdk 0.2 or 0.3, whose `a2a.types` is given."""
    ids = {"taskId": context.task_id, "contextId": context.context_id}
    match step:
        case Reply(parts):
            return types.Message(**write_message(parts, contextId=context.context_id))
        case Status(state, text):
            message = write_message([{"text": text}], **ids) if text else None
            return types.TaskStatusUpdateEvent(status={"state": state, "message": message}, final=step.final, **ids)
        case Chunk(parts, append, last):
            artifact = {"artifactId": "answer", "parts": write_parts(parts)}
            return types.TaskArtifactUpdateEvent(artifact=artifact, append=append, lastChunk=last, **ids)
