"""Forms, as a browser would send them if nobody touched them."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode, urlsplit

from lxml import html
from scrapy import Request

from server.sources.markup import Element, web_url
from server.sources.site.messages import Credentials, Link

OPTS_IN = "submit-forms"
MOST_FORMS, LONGEST_VALUES = 200, 100_000


def untouched(markup: str, base: str) -> Iterator[Link]:
    for form in _forms(markup)[:MOST_FORMS]:
        if not _fields(form, "password", "file") and (link := _sent(form, base, _values(form))):
            yield link


def for_signing_in(markup: str, base: str, credentials: Credentials) -> Link | None:
    """A form with two passwords registers, or changes one."""
    for form in _forms(markup):
        if len(passwords := _fields(form, "password")) == 1:
            names = _fields(form, "text", "email")[:1]
            given = {passwords[0].name: credentials.password, **{each.name: credentials.user for each in names}}
            pressed = {each.name: each.value or "" for each in _fields(form, "submit")[:1]}
            values = dict(_values(form)) | pressed | given
            return Link(web_url(form.get("action", ""), base) or base, form=urlencode(values))
    return None


def request_for(url: str, values: str | None, callback: Any, **options: Any) -> Request:
    request = Request(url, callback, method="GET" if values is None else "POST", body=values, **options)
    if values is not None:
        request.headers["Content-Type"] = "application/x-www-form-urlencoded"
        request.meta["dont_retry"] = True
    return request


def _forms(markup: str) -> list[Element]:
    root = html.document_fromstring(b"<html>" + markup.encode(errors="replace"), html.HTMLParser(encoding="utf-8"))
    return list(root.forms)


def _values(form: Element) -> list[tuple[str, str]]:
    """A browser sends an empty field too."""
    for field in _fields(form, "text", "search", "hidden"):
        field.value = field.value or ""
    return list(form.form_values())


def _fields(form: Element, *types: str) -> list[Element]:
    return [each for each in form.iter("input") if each.type in types and each.name]


def _sent(form: Element, base: str, values: list[tuple[str, str]]) -> Link | None:
    action, query = web_url(form.get("action", "").strip() or base, base), urlencode(values)
    if not action or len(query) > LONGEST_VALUES:
        return None
    if form.method == "POST":
        return Link(action, form=query)
    return Link(url) if (url := web_url(urlsplit(action)._replace(query=query, fragment="").geturl())) else None
