"""Loads node descriptions in n8n's format, and derives defaults, validation and JSON Schema from them."""

from node_schema.errors import DescriptionError, ParameterError
from node_schema.loading import BUILTIN, load_builtin, load_directory
from node_schema.schema import NodeSchema, Operation

__all__ = [
    "BUILTIN",
    "DescriptionError",
    "NodeSchema",
    "Operation",
    "ParameterError",
    "load_builtin",
    "load_directory",
]
