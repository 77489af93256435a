"""XMLTV programme guides."""

import re
from datetime import datetime

from server.sources.feeds.items import Document, Item, Unfit
from server.sources.feeds.readers.dates import instant
from server.sources.markup import (
    Element,
    child_text,
    children,
    one_line,
    parse_xml,
    text_of,
    tidied,
    web_url,
)


def read(text: str, url: str) -> Document:
    xml = parse_xml(text)
    document = Document(
        title=one_line(xml.root.get("source-info-name", "")),
        site=web_url(xml.root.get("source-info-url", "")),
        type="events",
        is_whole=xml.is_whole,
    )
    names = {each.get("id"): one_line(child_text(each, "display-name")) for each in children(xml.root, "channel")}
    for number, programme in enumerate(children(xml.root, "programme"), start=1):
        with document.reading(f"programme {number}"):
            channel = programme.get("channel", "")
            document.items.append(_item(programme, channel, names.get(channel) or channel))
    # A programme without a stated end lasts until the next on its channel.
    following: dict[str, datetime | None] = {}
    items = sorted(document.items, key=lambda item: str(item.starts), reverse=True)
    for number, item in enumerate(items):
        items[number] = item._replace(ends=item.ends or following.get(item.tags["channel"]))
        following[item.tags["channel"]] = item.starts
    document.items = items[::-1]
    return document


def _item(programme: Element, channel: str, channel_name: str) -> Item:
    starts, titles = _time(programme.get("start", "")), children(programme, "title")
    if starts is None or not titles:
        raise Unfit("without a title or a time")
    parts = (channel_name, child_text(programme, "sub-title"), child_text(programme, "desc"))
    return Item(
        id=f"{channel}/{starts:%Y%m%dT%H%M}",
        title=one_line(text_of(titles[0])),
        text=tidied("\n".join(parts)),
        url=web_url(child_text(programme, "url")),
        language=titles[0].get("lang", ""),
        labels=tuple(one_line(text_of(each)) for each in children(programme, "category")),
        tags={"channel": channel_name},
        is_event=True,
        starts=starts,
        ends=_time(programme.get("stop", "")),
        translations=tuple(one_line(text_of(each)) for each in titles[1:]),
    )


def _time(text: str) -> datetime | None:
    """As in "20260301203000 +0100". The seconds, minutes and zone may be left out."""
    found = re.fullmatch(r"(\d{8})(\d{0,6})\s*(\S*)", text.strip())
    return instant(f"{found[1]}T{found[2]:0<6} {found[3]}".replace(" +", "+").replace(" -", "-")) if found else None
