"""The OpenAPI 3.1 document, generated from the node descriptions."""

from connector.service.openapi.document import build_document

__all__ = ["build_document"]
