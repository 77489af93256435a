"""Which addresses belong to a site."""

import fnmatch
import re
from urllib.parse import unquote, urljoin

from server.common.errors import Refusal
from server.sources import addresses
from server.sources.options import Options
from server.sources.site.urls import address_of


class Scope:
    """It makes no difference between http and https, or with and without www."""

    def __init__(self, start: str, options: Options) -> None:
        given = [urljoin(start, each) for each in options.scope.split()]
        if not all(addresses.is_web(each) or each.startswith("/") for each in options.scope.split()):
            raise Refusal('--scope takes paths or web addresses, as in "/news/ https://docs.example.org/".')
        try:
            self._start = address_of(start).key
            self._prefixes = [address_of(each).key for each in given] or [_folder_of(self._start)]
        except ValueError as error:
            raise Refusal("That is not a web address that can be crawled.") from error
        self._excluded = [_pattern(each) for each in options.exclude.split()]
        self.host = self._start.partition("/")[0]

    def __contains__(self, key: str) -> bool:
        return key == self._start or (self._reaches(key) and not self.excludes(key))

    def _reaches(self, key: str) -> bool:
        """/news takes in /news/today and /news?page=2, but not /newsletter."""
        return any(
            key.startswith(prefix) and (prefix[-1] == "/" or key[len(prefix) :][:1] in ("", "/", "?", "&", "#"))
            for prefix in self._prefixes
        )

    def excludes(self, key: str) -> bool:
        path = unquote("/" + key.partition("/")[2])
        return any(pattern.match(path) for pattern in self._excluded)


def _folder_of(key: str) -> str:
    folder, _, name = key.partition("?")[0].rpartition("/")
    return f"{folder}/" if "." in name else f"{folder}/{name}"


def _pattern(text: str) -> re.Pattern[str]:
    """As in robots.txt: from the start of the path, with * for anything."""
    text = unquote("/" + address_of(text).key.partition("/")[2] if addresses.is_web(text) else text)
    if not text.startswith(("/", "*")):
        raise Refusal(f'--exclude takes paths that start with / or *, as in "/archive/ *.pdf", not "{text}".')
    return re.compile(fnmatch.translate(re.sub(r"[?[]", r"[\g<0>]", text) + "*"))
