"""XML as publishers write it, and the plain text of HTML."""

import html
import re
from collections.abc import Iterator
from html.entities import html5
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import urljoin, urlsplit

from lxml import etree

from server.common.errors import Refusal
from server.sources.feeds.dialects import root_of

Element: TypeAlias = Any

LONGEST_TEXT = 20_000
LONGEST_MARKUP = 500_000
LONGEST_URL = 2_000
MOST_TAGS = 1_000_000
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_ENTITY = re.compile(r"<!ENTITY", re.I)
_ENTITY_FOR_A_CHARACTER = re.compile(r"""<!ENTITY\s+\w+\s+(["'])(&#\w{1,8};|[^&%"'<]{0,8})\1\s*>""")
_STRAY = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(#\d{1,8};|#x[0-9a-fA-F]{1,6};|\w{1,32};)?|<(?![A-Za-z_/!?])", re.S)
_BLOCKS = frozenset(
    {"p", "div", "br", "li", "tr", "dt", "dd", "blockquote", "pre", "section", "article", "figcaption", "hr", "table"}
    | {f"h{level}" for level in range(1, 7)}
)


class Xml(NamedTuple):
    root: Element
    text: str  # mended, and from the root element on
    is_whole: bool


def parse_xml(text: str) -> Xml:
    """The prologue is cut off, so that no parser ever sees an entity's declaration or a reference to a file."""
    start = root_of(text)
    prologue = text[: start.start()] if start else text
    if len(_ENTITY.findall(prologue)) > len(_ENTITY_FOR_A_CHARACTER.findall(prologue)):
        raise Refusal("It declares XML entities, which could expand without limit or read files.")
    if text.count("<") > 2 * MOST_TAGS:
        raise Refusal(f"It has more than the limit of {MOST_TAGS:,} elements.")
    text = _STRAY.sub(_mended, _UNPRINTABLE.sub("", text[len(prologue) :]))
    parser = etree.XMLParser(
        recover=True, resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    root = etree.fromstring(text.encode(), parser) if start else None
    if start is None or root is None:
        raise Refusal("It is not XML that can be read.")
    return Xml(root, text, f"</{start[0][1:]}" in text or len(root) == 0 == len(parser.error_log))


def name_of(element: Element) -> str:
    """Without its namespace, which publishers get wrong or leave undeclared."""
    return str(element.tag).rpartition("}")[2].rpartition(":")[2].lower()


def children(element: Element, name: str) -> list[Element]:
    return [child for child in element if name_of(child) == name]


def descendants(element: Element, *names: str) -> Iterator[Element]:
    return (each for each in element.iter() if name_of(each) in names)


def text_of(element: Element) -> str:
    return "".join(element.itertext()).strip()


def child_text(element: Element, *names: str) -> str:
    return next((text for name in names for child in children(element, name) if (text := text_of(child))), "")


def parse_html(markup: str) -> Element | None:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True)
    return etree.fromstring(_UNPRINTABLE.sub("", markup).encode() or b" ", parser)


def plain_text(markup: str) -> str:
    if "<" not in markup:
        return tidied(html.unescape(markup[:LONGEST_MARKUP]))
    root = parse_html(" ".join(markup[:LONGEST_MARKUP].split()))
    return "" if root is None else text_shown(root)


def text_shown(element: Element, longest: int = LONGEST_TEXT) -> str:
    """One line for each paragraph."""
    etree.strip_elements(element, "script", "style", "template", "svg", with_tail=False)
    pieces = []
    for event, each in etree.iterwalk(element, events=("start", "end")):
        gap = "\n" if each.tag in _BLOCKS else " " * (each.tag in ("td", "th"))
        own = each.text if event == "start" else each is not element and each.tail
        pieces += [gap, (own or "").replace("\n", " ")]
    return tidied("".join(pieces), longest)


def tidied(text: str, longest: int = LONGEST_TEXT) -> str:
    lines = (" ".join(line.split()) for line in _UNPRINTABLE.sub("", text[:LONGEST_MARKUP]).splitlines())
    return "\n".join(filter(None, lines))[:longest]


def one_line(text: str) -> str:
    return tidied(text).replace("\n", " ")


def shortened(line: str, longest: int) -> str:
    """Cut between words, where there are any."""
    return line if len(line) <= longest else f"{line[:longest].rpartition(' ')[0] or line[:longest]}…"


def web_url(link: str, base: str = "") -> str:
    """Empty unless it leads to the web, as it will be shown as a link."""
    try:
        url = urljoin(base, link.strip()).replace(" ", "%20") if link.strip() else ""
        parts = urlsplit(url)
    except ValueError:
        return ""
    is_fit = parts.scheme in ("http", "https") and parts.hostname and url.isprintable() and len(url) <= LONGEST_URL
    return url if is_fit else ""


def _mended(found: re.Match[str]) -> str:
    """HTML's entities, and a bare & or <, would cost an XML parser the text around them."""
    if found[0].startswith("<!"):
        return found[0]
    if found[1] and (found[1].startswith("#") or found[1] in html5):
        return "".join(f"&#{ord(character)};" for character in _UNPRINTABLE.sub("", html.unescape(found[0])))
    return html.escape(found[0])
