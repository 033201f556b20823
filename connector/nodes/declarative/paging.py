"""Reads the results from each reply, and builds the request for the next page. Pure."""

from __future__ import annotations

from typing import Any, NamedTuple

from connector.errors import ConnectorError
from connector.limits import Limits
from connector.net.urls import display_url
from connector.nodes.declarative.plan import Plan, split_path
from connector.nodes.declarative.request import RequestDraft
from node_schema.routing import CursorProperties, OffsetProperties
from node_schema.templates import as_text, dig, is_truthy, render


class Page(NamedTuple):
    """One reply, with its body decoded."""

    status: int
    headers: dict[str, str]
    body: Any
    size: int


class Pager:
    """Collects the results of an operation's pages. Send `next` and `add` its reply, until `next` is None."""

    def __init__(self, plan: Plan, limits: Limits) -> None:
        self._plan = plan
        self._limits = limits
        self._paging = plan.pagination.properties if plan.pagination and plan.paginate else None
        self._roots = plan.roots
        self._pages = 0
        self._size = 0
        self._previous: list[Any] = []
        self._asked: set[int] = set()
        self.results: list[Any] = []
        self.first = plan.draft
        if isinstance(self._paging, OffsetProperties):
            self.first = self._at_offset(self._paging)
            if self._paging.root_property and self._paging.root_property not in plan.roots:
                self._roots = [*plan.roots, self._paging.root_property]
        elif self._paging:
            self.first = plan.draft.merged(self._paging.request, plan.scope)
        self.next: RequestDraft | None = self.first

    def add(self, asked: RequestDraft, page: Page) -> None:
        results = self._results_in(page.body) if page.size or not self._roots else []
        self.results += results
        del self.results[self._plan.max_results or len(self.results) :]
        self._limits.check_item_count(len(self.results))
        self._pages += 1
        self._size += page.size
        if self._size > self._limits.max_bytes:
            raise self._limits.too_large("The sum of the pages")
        if self._paging is None or len(self.results) == self._plan.max_results:
            self.next = None
        elif isinstance(self._paging, OffsetProperties):
            self.next = self._after_offset(self._paging, results)
        else:
            self.next = self._after_cursor(self._paging, asked, page)

    def _results_in(self, body: Any) -> list[Any]:
        for root in self._roots:
            *parents, last = split_path(root)
            parent = dig(body, parents)
            body = dig(parent, [last])
            if body is None and not (isinstance(parent, dict) and last in parent):
                raise self._invalid_reply(f"has no `{root}` in its reply")
        return body if isinstance(body, list) else [] if body is None else [body]

    def _at_offset(self, paging: OffsetProperties) -> RequestDraft:
        draft = self._plan.draft.with_value(paging.type, [paging.limit_parameter], paging.page_size)
        return draft.with_value(paging.type, [paging.offset_parameter], len(self.results))

    def _after_offset(self, paging: OffsetProperties, results: list[Any]) -> RequestDraft | None:
        if len(results) < paging.page_size:
            return None
        if results == self._previous:
            raise self._invalid_reply(f"gave the same page twice, so it seems to ignore `{paging.offset_parameter}`")
        self._previous = results
        return self._at_offset(paging)

    def _after_cursor(self, paging: CursorProperties, asked: RequestDraft, page: Page) -> RequestDraft | None:
        response = {"body": page.body, "headers": page.headers, "statusCode": page.status}
        scope = {**self._plan.scope, "$response": response}
        if not is_truthy(render(paging.more, scope)):
            return None
        draft = self._plan.draft.merged(paging.request, scope)
        if _is_link(paging.request.url):
            draft = draft.with_link(as_text(render(paging.request.url, scope)), asked)
        self._asked.add(hash(repr(asked)))
        if hash(repr(draft)) in self._asked:
            raise self._invalid_reply("says that there is more, but leads back to a page that it has already given")
        if self._pages >= self._limits.max_items:
            cause = f"Paging did not end within {self._limits.max_items} pages"
            raise ConnectorError("too_large", cause, "Ask for fewer results, or raise --max-items.")
        return draft

    def _invalid_reply(self, problem: str) -> ConnectorError:
        hint = "Check the base URL, and the node's description against the API."
        return ConnectorError("invalid_response", f"{display_url(self.first.url())} {problem}", hint)


def _is_link(template: str | None) -> bool:
    """Whether the reply names the next page's address, rather than a value for the request."""
    return (template or "").removeprefix("={{").lstrip().startswith("$response")
