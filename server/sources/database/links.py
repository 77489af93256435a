"""A row's page, from a template such as https://example.org/track/{TrackId}."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from server.sources.markup import web_url

# As in RFC 6570, {+column} is for a column that holds a path.
PLACEHOLDER = re.compile(r"\{(\+?)([^{}]+)\}")
_IN_A_PATH = "/?=&%+,;:@"


class Link(NamedTuple):
    template: str
    columns: dict[str, str]  # by what the template calls them

    def filled(self, values: Mapping[str, str]) -> str:
        """Empty if a value is missing, or would lead to another folder."""

        def escaped(found: re.Match[str]) -> str:
            value = values[self.columns[found[2]]]
            return quote(value.lstrip("/"), _IN_A_PATH) if found[1] else quote(value, safe="")

        if not all(values.get(column) for column in self.columns.values()):
            return ""
        url = PLACEHOLDER.sub(escaped, self.template)
        return web_url(url) if {".", ".."}.isdisjoint(urlsplit(url).path.split("/")) else ""
