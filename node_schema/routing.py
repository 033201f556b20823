"""Pydantic models of the part of n8n's declarative vocabulary that the routing engine runs."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic.alias_generators import to_camel


class Model(BaseModel):
    """Attributes are in snake case. A key that we do not know is refused, since ignoring it would change a request."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    @field_validator("*")
    @classmethod
    def _refuse_null(cls, value: Any, info: ValidationInfo) -> Any:
        """Descriptions are also read as plain JSON, where a key that is present has to hold something."""
        if value is None and info.field_name != "default":
            raise ValueError("must not be null")
        return value


class Request(Model):
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] | None = None
    base_url: str | None = Field(default=None, alias="baseURL")
    url: str | None = None
    headers: dict[str, Any] = {}
    qs: dict[str, Any] = {}
    body: dict[str, Any] | None = None
    array_format: Literal["brackets", "indices", "repeat", "comma"] | None = None
    as_json: Literal[True] = Field(default=True, alias="json")


class Send(Model):
    type: Literal["body", "query"] = "query"
    property: str | None = None
    property_in_dot_notation: bool = True
    value: Any = "={{$value}}"
    paginate: Any = None


class RootProperty(Model):
    property: str


class PostReceive(Model):
    type: Literal["rootProperty"]
    properties: RootProperty


class Output(Model):
    post_receive: list[PostReceive] = []
    max_results: Any = None


class OffsetProperties(Model):
    type: Literal["body", "query"]
    limit_parameter: str
    offset_parameter: str
    page_size: int = Field(gt=0)
    root_property: str | None = None


class OffsetPagination(Model):
    type: Literal["offset"]
    properties: OffsetProperties


class CursorProperties(Model):
    more: str = Field(alias="continue")
    request: Request


class CursorPagination(Model):
    type: Literal["generic"]
    properties: CursorProperties


class Operations(Model):
    pagination: Annotated[OffsetPagination | CursorPagination, Field(discriminator="type")]


class Routing(Model):
    request: Request | None = None
    send: Send | None = None
    output: Output | None = None
    operations: Operations | None = None


class BasicAuth(Model):
    username: str
    password: str


class AuthenticateProperties(Model):
    headers: dict[str, str] = {}
    qs: dict[str, str] = {}
    body: dict[str, str] = {}
    auth: BasicAuth | None = None


class Authenticate(Model):
    type: Literal["generic"]
    properties: AuthenticateProperties
