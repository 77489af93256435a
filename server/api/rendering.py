"""HTML pages in the reader's language."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation.trans_real import parse_accept_lang_header

from mobile_client import translations

IMPERIAL_REGIONS = ("-us", "-gb", "-lr", "-mm")


def _accepted(request: HttpRequest) -> list[str]:
    return [tag for tag, _ in parse_accept_lang_header(request.headers.get("accept-language", ""))]


def counts_in_miles(request: HttpRequest) -> bool:
    return "".join(_accepted(request)[:1]).endswith(IMPERIAL_REGIONS)


def page(request: HttpRequest, template: str, status: int = 200, **context: Any) -> HttpResponse:
    known = (tag.partition("-")[0] for tag in _accepted(request))
    language = next((each for each in known if each in translations.languages()), "en")
    return render(request, template, {"language": language, **context}, status=status)
