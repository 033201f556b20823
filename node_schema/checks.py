"""Checks a user's description when it is loaded, so that nothing in it is ignored or fails later."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from node_schema.description import NodeDescription
from node_schema.errors import DescriptionError
from node_schema.loading import completed
from node_schema.schema import NodeSchema


def checked_schema(description: Any, file: Path) -> NodeSchema:
    try:
        NodeDescription.model_validate(description)
    except ValidationError as error:
        problems = [(".".join(map(str, one["loc"])), one["msg"]) for one in error.errors()]
        raise DescriptionError(file, problems) from None
    return NodeSchema(completed(description, http=True))
