"""The API speaks JSON alone."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

import msgspec
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

# A parsed value takes about 100 bytes, however few it was written in. Real bodies have over 8 bytes for each.
BYTES_PER_VALUE = 8


def values_in(text: bytes) -> int:
    """Of JSON or XML, roughly, without parsing it."""
    return len(text) - len(text.translate(None, b",[{<"))


def too_many_values(most_bytes: int) -> str:
    return f"The body can have at most {most_bytes // BYTES_PER_VALUE:,} values."


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        return b"" if data is None else msgspec.json.encode(data, enc_hook=str)


class JsonParser(BaseParser):
    """Whatever the stated type, since curl and small devices state the wrong one."""

    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            return msgspec.json.decode(stream.read())
        except (ValueError, RecursionError) as error:
            raise ParseError(f"The body is not JSON ({error}).") from error


class AlwaysJson(DefaultContentNegotiation):
    """A client that asks for `application/geo+json` gets its answer rather than a 406."""

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser:
        return next(iter(parsers))

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
