"""The many addresses of one page have one key."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_plus, urlsplit, urlunsplit

from w3lib.url import canonicalize_url

from server.common.sql import indexable

_TRACKING = re.compile(r"utm_\w+|[fgd]b?clid|msclkid|mc_[ce]id|pk_\w+|mtm_\w+|_ga|_gl|cfid|cftoken|replytocom", re.I)
_SESSION = re.compile(r"(php|j|asp)?sess(ion)?[_-]?id\w*|oscsid|zenid", re.I)
_SESSION_IN_PATH = re.compile(r";(php|j)?sess(ion)?id=[^/;]*|/\((?:[A-Z]\([\w-]+\))+\)(?=/)", re.I)
_RUNS = re.compile(r"\d+|[a-z]+|[A-Z]+")
_A_WORD = re.compile(r"(^|[-_.])[A-Z]?[a-z]*[g-z][a-z]*([-_.]|$)")
_INDEX = re.compile(r"(\[|%5B)\d{1,2}(\]|%5D)=", re.I)
_NUMBERS = re.compile(r"\d+")
LEAST_SESSION_LENGTH = 6  # a conference has sessions too


class Address(NamedTuple):
    key: str
    url: str  # without any visit's id


def is_a_token(text: str) -> bool:
    """A string that a program made up, as "f3a9c01e" is, and "fair-2027" and "page12" are not."""
    has_both = any(map(str.isdigit, text)) and any(map(str.isalpha, text))
    is_mixed = len(text) >= 8 and has_both and len(_RUNS.findall(text[:64])) > 2
    return is_mixed and ((len(text) >= 32 and text.isalnum()) or not _A_WORD.search(text[:200]))


@lru_cache(maxsize=50_000)
def address_of(url: str, visit_ids: frozenset[str] = frozenset()) -> Address:
    """`visit_ids` are names from `variable_parts`. Raises ValueError."""
    parts = urlsplit(url)
    path = _SESSION_IN_PATH.sub("", parts.path)
    # Some programs mind the order of their parameters, so it is kept for fetching.
    kept = [pair for pair in dict.fromkeys(parts.query.split("&")) if pair and not _says_nothing(pair, visit_ids)]
    cleaned = urlunsplit((parts.scheme, parts.netloc, path, "&".join(kept), ""))
    unnumbered = dict.fromkeys(_INDEX.sub("[]=", pair, 1) for pair in kept)  # filters are numbered as they were clicked
    usual = urlsplit(canonicalize_url(urlunsplit((parts.scheme, parts.netloc, path, "&".join(unnumbered), ""))))
    segments = _without_dots(usual.path).split("/")
    path = "/".join("-" if f"/{at}" in visit_ids and is_a_token(each) else each for at, each in enumerate(segments))
    port = f":{usual.port}" if usual.port not in (None, {"http": 80, "https": 443}.get(usual.scheme)) else ""
    host = (usual.hostname or "").removeprefix("www.")
    return Address(indexable(f"{host}{port}{path}{'?' * bool(usual.query)}{usual.query}"), cleaned)


def variable_parts(url: str) -> Iterator[tuple[str, str]]:
    """The name and value of each part that could be a visit's id."""
    parts = urlsplit(url)
    yield from ((f"/{at}", each) for at, each in enumerate(parts.path.split("/")) if is_a_token(each))
    yield from map(_named, filter(None, parts.query.split("&")))


def shape_of(key: str) -> str:
    return _NUMBERS.sub("0", key)


def _named(pair: str) -> tuple[str, str]:
    """One name may stand for a visit when its value is a token, and for a page when it is a number."""
    name, _, value = map(unquote_plus, pair.partition("="))
    return name + "=*" * is_a_token(value), value


def _says_nothing(pair: str, visit_ids: Collection[str]) -> bool:
    name, value = _named(pair)
    plain = name.removesuffix("=*")
    is_a_session = _SESSION.fullmatch(plain) and len(value) >= LEAST_SESSION_LENGTH
    return name in visit_ids or bool(is_a_session or _TRACKING.fullmatch(plain))


def _without_dots(path: str) -> str:
    normal = posixpath.normpath("/" + path.lstrip("/"))
    return normal + "/" * (path.endswith(("/", "/.", "/..")) and normal != "/")
