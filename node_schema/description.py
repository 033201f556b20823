"""Pydantic models of a node description, in n8n's format."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from node_schema.routing import Authenticate, Model, Operations, Request, Routing
from node_schema.visibility import Rule

Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=100)]
PropertyType = Literal[
    "string", "number", "boolean", "options", "multiOptions", "json", "dateTime", "collection", "fixedCollection"
]


class DisplayOptions(Model):
    show: dict[str, list[Any]] = Field(default={})
    hide: dict[str, list[Any]] = Field(default={})


class TypeOptions(Model):
    min_value: float | None = None
    max_value: float | None = None
    number_precision: int | None = Field(default=None, ge=0)
    multiple_values: bool = False
    password: bool = False

    # These change only how n8n's editor looks.
    rows: int | None = None
    multiple_value_button_text: str | None = None
    always_open_edit_window: bool = False
    number_step_size: float | None = None
    sortable: bool = False
    editor: str | None = None

    # The connector adds these. n8n's editor ignores them.
    alias: Name | None = None
    trim: bool = False
    pattern: str | None = None
    """What a string must match, or what an option may match in place of being listed."""
    pattern_description: str | None = None
    object_only: bool = False


class Option(Model):
    """One choice of `options` or `multiOptions`."""

    name: str
    value: Any
    description: str | None = None
    action: str | None = None
    routing: Routing | None = None
    lists: bool | None = None
    """On an operation: whether the flat route answers with an array."""


class Group(Model):
    """One group of a `fixedCollection`."""

    name: Name
    display_name: str
    description: str | None = None
    values: list[Property]


def _kind_of_member(member: Any) -> str:
    keys = member if isinstance(member, dict) else {}
    return "<group>" if "values" in keys else "<property>" if "type" in keys or "default" in keys else "<option>"


class Property(Model):
    """One parameter of a node, or one field of a credential."""

    name: Name
    display_name: str
    type: PropertyType
    default: Any
    description: str | None = None
    hint: str | None = None
    placeholder: str | None = None
    required: bool = False
    no_data_expression: bool = False
    options: list[Member] = Field(default=[])
    type_options: TypeOptions = TypeOptions()
    display_options: DisplayOptions = DisplayOptions()
    routing: Routing | None = None

    @property
    def members(self) -> list[Property]:
        """The properties in a collection."""
        return [one for one in self.options if isinstance(one, Property)]

    def shows(self, siblings: Mapping[str, Any], top: Mapping[str, Any]) -> bool:
        return all(
            Rule(key, values, shows).allows(top.get(key[1:]) if key.startswith("/") else siblings.get(key))
            for shows, conditions in ((True, self.display_options.show), (False, self.display_options.hide))
            for key, values in conditions.items()
        )


Member = Annotated[
    Annotated[Option, Tag("<option>")] | Annotated[Property, Tag("<property>")] | Annotated[Group, Tag("<group>")],
    Discriminator(_kind_of_member),
]


class CredentialUse(Model):
    name: Name
    required: bool = False
    display_options: DisplayOptions = DisplayOptions()


class CredentialType(Model):
    name: Name
    display_name: str
    description: str | None = None
    documentation_url: str | None = None
    properties: list[Property]
    authenticate: Authenticate | None = None


class NodeDescription(Model):
    """A whole node: its properties, credentials and request defaults."""

    name: Name
    display_name: str
    version: int = Field(ge=1)
    description: str = ""
    properties: list[Property]
    credentials: list[CredentialUse] = Field(default=[])
    credential_types: list[CredentialType] = Field(default=[])
    """n8n keeps these in files of their own. Here a node is one file."""
    request_defaults: Request | None = None
    request_operations: Operations | None = None

    # These matter only to n8n's editor.
    subtitle: str | None = None
    icon: Any = None
    group: list[str] = Field(default=[])
    defaults: dict[str, Any] = Field(default={})
    inputs: list[Literal["main"]] = Field(default=["main"])
    outputs: list[Literal["main"]] = Field(default=["main"])
    usable_as_tool: bool = True
    documentation_url: str | None = None
