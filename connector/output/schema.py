"""The schema that a call's answer must satisfy, from its parameters, and the words that tell the agent about it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from connector.errors import ConnectorError, invalid

_MOST_BYTES = 256 * 1024
_SMALL_BYTES = 4096
_QUICK_WORK = 4_000_000
# With these keywords, the time of a validation does not follow from the sizes of the schema and the value.
_UNBOUNDED = re.compile(r'"(\$\w*[rR]ef|pattern\w*|uniqueItems|unevaluated\w+)":')


class OutputSchema:
    """A JSON Schema for the answer's `output`."""

    def __init__(self, schema: dict[str, Any], parameter: str) -> None:
        self.json = schema
        self.text = orjson.dumps(schema).decode()
        self.parameter = parameter
        if len(self.text) > _MOST_BYTES:
            cause = f"{parameter} gives a schema that is over the limit of {_MOST_BYTES // 1024} kB"
            raise ConnectorError("too_large", cause, "Describe only what you need from the answer.")
        self.is_small = len(self.text) <= _SMALL_BYTES

    def is_quick(self, answer_bytes: int = 0) -> bool:
        """Whether an answer of that size is sure to be validated within milliseconds."""
        work = answer_bytes * max(len(self.text), 500)
        return self.is_small and work <= _QUICK_WORK and not _UNBOUNDED.search(self.text)

    def instruction(self) -> str:
        if not self.json:
            return "Answer with one JSON object or list, and nothing else."
        return f"Answer with one JSON value that satisfies this JSON Schema, and nothing else:\n{self.text}"

    def repair_request(self, problems: Sequence[Mapping[str, Any]]) -> str:
        lines = (f"- {_sentence(one)}" for one in problems)
        return "\n".join(["Your last answer could not be used:", *lines, "Please answer again, with that corrected."])


def output_schema(parameters: Mapping[str, Any]) -> OutputSchema:
    """From `outputSchema` or `outputExample`, one of which the call has."""
    schema, example = parameters["outputSchema"], parameters["outputExample"]
    if schema is not None and example is not None:
        raise invalid("outputExample", "cannot be given together with outputSchema", "Leave one of them out.")
    if example is not None:
        return OutputSchema(schema_of_example(example), "outputExample")
    return OutputSchema(schema, "outputSchema")


def schema_of_example(example: Any) -> dict[str, Any]:
    """The schema of values like this one: every key is required and keeps its type. Null stands for any value."""
    match example:
        case dict():
            properties = {key: schema_of_example(value) for key, value in example.items()}
            return {"type": "object", "properties": properties, "required": list(example)}
        case list() | tuple():
            kinds = list({orjson.dumps(kind): kind for kind in map(schema_of_example, example)}.values())
            return {"type": "array", "items": {"anyOf": kinds} if len(kinds) > 1 else next(iter(kinds), {})}
        case bool():
            return {"type": "boolean"}
        case int() | float():
            return {"type": "number"}
    return {} if example is None else {"type": "string"}


def invalid_output(problems: Sequence[Mapping[str, Any]]) -> ConnectorError:
    cause = f"The agent's answer does not fit the output schema: {'; '.join(map(_sentence, problems[:3]))}"
    hint = "partialText has the answer. Reword the message, loosen the schema, or set repairAttempts."
    return ConnectorError("invalid_output", cause, hint, details=list(problems))


def path_of(steps: Sequence[str | int]) -> str:
    """A place in a value, such as `items[0].name`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).removeprefix(".")


def _sentence(problem: Mapping[str, Any]) -> str:
    return f"{problem['path']}: {problem['message']}".removeprefix(": ")
