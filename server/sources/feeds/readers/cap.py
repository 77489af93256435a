"""The Common Alerting Protocol, as a document of its own, inside an entry, or summed up in an entry's fields."""

import re
from datetime import datetime, timedelta
from typing import get_args

import shapely

from server.catalog.records import Severity
from server.common.errors import Refusal
from server.geo.location import Location
from server.sources.feeds.items import MALFORMED, Area, Document, Item, Message, Unfit, digest
from server.sources.feeds.readers import shapes
from server.sources.feeds.readers.dates import instant
from server.sources.markup import (
    Element,
    child_text,
    children,
    descendants,
    name_of,
    one_line,
    parse_xml,
    plain_text,
    text_of,
    tidied,
    web_url,
)

USUAL_LIFETIME = timedelta(days=1)  # of a warning that states no end
MOST_BLOCKS = 500
_SEVERITIES: dict[str, Severity] = {each: each for each in get_args(Severity)}
_GREEN_HEADLINE = re.compile(r"no (particular|special) awareness|green .* warning issued for ", re.I)


def read(text: str, url: str) -> Document:
    xml = parse_xml(text)
    if not xml.is_whole:
        raise Refusal("The warning is cut short.")
    document = Document(type="warnings", is_live=name_of(xml.root) == "alerts")
    for alert in descendants(xml.root, "alert"):
        with document.reading(child_text(alert, "identifier") or "a warning"):
            document.messages.append(message_in(alert, url))
    return document


def alerts_in(entry: Element) -> list[Element]:
    return [each for each in descendants(entry, "alert") if child_text(each, "identifier")]


def message_in(alert: Element, url: str = "") -> Message:
    """Of its translations the first is kept, with all the blocks in that language."""
    identifier, sent = child_text(alert, "identifier"), instant(child_text(alert, "sent"))
    if not identifier:
        raise Unfit("without an identifier")
    cancels = _cancels(alert)
    by_language: dict[str, list[Item]] = {}
    for info in children(alert, "info"):
        areas = tuple(map(_area, children(info, "area")))
        block = _block(info, Item(identifier, "", url=url, published=sent, sender=child_text(alert, "sender")), areas)
        by_language.setdefault(block.language.lower().partition("-")[0] or "en", []).append(block)
    blocks, *others = by_language.values() or [[]]
    if len(blocks) > MOST_BLOCKS:
        raise Unfit(f"with more than {MOST_BLOCKS} blocks")
    translated = tuple(
        block._replace(translations=tuple(each[number].title for each in others if len(each) == len(blocks)))
        for number, block in enumerate(blocks)
    )
    return Message(identifier, sent, _references(alert), cancels, translated)


def summary_in(entry: Element, item: Item) -> Message | None:
    """The indexes of the US weather service and of MeteoAlarm repeat a warning's main fields in its entry."""
    if not (child_text(entry, "severity", "msgtype") and child_text(entry, "areadesc", "expires", "urgency")):
        return None
    area = _area(entry)
    item = item._replace(published=instant(child_text(entry, "sent")) or item.published)
    stated = child_text(entry, "identifier")
    # MeteoAlarm has an entry for each area of a message, all with the message's identifier.
    identifier = f"{stated}/{digest(area.name)}" if stated else item.id
    references = tuple(f"{each}/{digest(area.name)}" if stated else each for each in _references(entry))
    item = item._replace(sender=item.tags["author"], locations=(), tags={})
    block = _block(entry, item, (area,))
    return Message(identifier, item.published, references, _cancels(entry), (block,))


def severity_called(word: str) -> Severity:
    return _SEVERITIES.get(word.strip().lower(), "")


def _cancels(alert: Element) -> bool:
    """Raises Unfit for a message that is not meant for the public."""
    status, scope = child_text(alert, "status").lower(), child_text(alert, "scope").lower()
    kind = child_text(alert, "msgtype", "messagetype", "message_type").lower()
    if status not in ("", "actual"):
        raise Unfit("that are tests, exercises or drafts")
    if scope not in ("", "public") or kind in ("ack", "error"):
        raise Unfit("that are not meant for the public")
    return kind == "cancel"


def _references(alert: Element) -> tuple[str, ...]:
    """Each is "sender,identifier,sent"."""
    triples = [each.split(",") for element in children(alert, "references") for each in text_of(element).split()]
    return tuple(parts[-2] if len(parts) > 2 else parts[-1] for parts in triples if any(parts))


def _block(info: Element, known: Item, areas: tuple[Area, ...]) -> Item:
    event = one_line(child_text(info, "event"))
    starts = _time(info, "onset") or _time(info, "effective") or known.published
    ends = _time(info, "ends") or _time(info, "expires") or (starts and starts + USUAL_LIFETIME)
    responses = [text_of(each) for each in children(info, "responsetype")]
    tags = {name: one_line(child_text(info, name)) for name in ("urgency", "certainty", "category")}
    return known._replace(
        title=one_line(child_text(info, "headline")) or known.title or event,
        text="\n".join(filter(None, (_prose(child_text(info, name)) for name in ("description", "instruction"))))
        or known.text,
        url=web_url(child_text(info, "web")) or known.url,
        language=child_text(info, "language") or known.language,
        labels=(event,),
        tags=tags | {"event": event, "area": "; ".join(area.name for area in areas), "sender": one_line(known.sender)},
        is_event=True,
        starts=starts,
        ends=ends,
        cancelled="AllClear" in responses or _is_green(info),
        severity=severity_called(child_text(info, "severity")),
        sender=one_line(child_text(info, "sendername") or known.sender),
        areas=areas,
    )


def _is_green(info: Element) -> bool:
    """MeteoAlarm's lowest level says that there is nothing to warn of. Its index has the level only in titles."""
    for parameter in children(info, "parameter"):
        if child_text(parameter, "valuename") == "awareness_level":
            return "green" in child_text(parameter, "value").lower()
    is_slight = severity_called(child_text(info, "severity")) in ("", "minor")
    return is_slight and bool(_GREEN_HEADLINE.match(child_text(info, "headline", "title")))


def _time(info: Element, name: str) -> datetime | None:
    return instant(child_text(info, name))


def _prose(text: str) -> str:
    """Lines that were wrapped for a teleprinter are joined."""
    if "<br" in text or "</" in text:
        return plain_text(text)
    return tidied("\n".join(paragraph.replace("\n", " ") for paragraph in text.split("\n\n")))


def _area(area: Element) -> Area:
    codes = [
        (text_of(scheme), code)
        for geocode in children(area, "geocode")
        for scheme, value in zip(children(geocode, "valuename"), children(geocode, "value"), strict=False)
        for code in text_of(value).split()
    ]
    stated = [location for each in area if name_of(each) in ("polygon", "circle", "point") for location in _shape(each)]
    return Area(one_line(child_text(area, "areadesc")), tuple(stated), tuple(codes))


def _shape(element: Element) -> tuple[Location, ...]:
    """A warning with a broken shape can still be placed by its codes or its name."""
    try:
        if name_of(element) == "polygon":
            return shapes.located(shapely.Polygon(shapes.positions_in(text_of(element))))
        lat, lon, *kilometres = shapes.numbers_in(text_of(element))
        return shapes.located(shapes.circle(shapely.Point(lon, lat), 1_000 * sum(kilometres[:1])))
    except MALFORMED:
        return ()
