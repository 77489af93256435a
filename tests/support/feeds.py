"""Small feeds and warnings, and sources that read them from a local publisher."""

import time

from server.catalog.models import Resource
from server.catalog.records import decode
from server.common.times import iso
from server.sources import defining, running

NAMESPACES = (
    'xmlns:georss="http://www.georss.org/georss" xmlns:gml="http://www.opengis.net/gml"'
    ' xmlns:geo="http://www.w3.org/2003/01/geo/wgs84_pos#"'
)
CAGLIARI, SASSARI = (9.119, 39.231), (8.556, 40.726)


def hours(count):
    return iso(int(time.time() + count * 3_600))


def item(title, more="", guid=None):
    return f"<item><title>{title}</title><guid isPermaLink='false'>{guid or title}</guid>{more}</item>"


def rss(*items, title="The Courier", more=""):
    channel = f"<channel><title>{title}</title>{more}{''.join(items)}</channel>"
    return f'<?xml version="1.0"?><rss version="2.0" {NAMESPACES}>{channel}</rss>'


def atom(*alerts):
    entries = "".join(f"<entry><content type='text/xml'>{each}</content></entry>" for each in alerts)
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Warnings</title>{entries}</feed>'


def around(centre, name="Here"):
    return f"<area><areaDesc>{name}</areaDesc><circle>{centre[1]},{centre[0]} 5</circle></area>"


def coded(name, scheme, code):
    geocode = f"<geocode><valueName>{scheme}</valueName><value>{code}</value></geocode>"
    return f"<area><areaDesc>{name}</areaDesc>{geocode}</area>"


def info(area=None, severity="Moderate", headline="Flood warning", language="en-GB", ends=6):
    return (
        f"<info><language>{language}</language><event>Flood</event><severity>{severity}</severity>"
        f"<expires>{hours(ends)}</expires><senderName>Civil Protection</senderName><headline>{headline}</headline>"
        f"{area or around(CAGLIARI)}</info>"
    )


def alert(id, *infos, kind="Alert", after="", status="Actual", scope="Public", sent=0):
    references = " ".join(f"office,{each},{hours(-1)}" for each in after.split())
    return (
        f'<alert xmlns="urn:oasis:names:tc:emergency:cap:1.2"><identifier>{id}</identifier><sender>office</sender>'
        f"<sent>{hours(sent)}</sent><status>{status}</status><msgType>{kind}</msgType><scope>{scope}</scope>"
        f"<references>{references}</references>{''.join(infos)}</alert>"
    )


def calendar(*events):
    body = "".join(f"BEGIN:VEVENT\n{each}\nEND:VEVENT\n" for each in events)
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{body}END:VCALENDAR\n"


def home_page(*feeds, links=(), body=""):
    head = "".join(f'<link rel="alternate" type="application/rss+xml" href="{each}">' for each in feeds)
    anchors = "".join(f'<a href="{each}">a site</a>' for each in links)
    return f"<!DOCTYPE html><html><head><title>Home</title>{head}</head><body>{anchors}{body}</body></html>"


def held_by(source, *kinds):
    records = map(decode, Resource.objects.filter(source__name=source).order_by("id").values_list("record", flat=True))
    return [record for record in records if record.kind in (kinds or ("page", "event"))]


class Followed:
    """A source, whose feed a test rewrites."""

    def __init__(self, publisher, name="feed", *, wishes=None, **options):
        self.publisher, self.name, self.path = publisher, name, f"/{name}.xml"
        wishes = defining.Wishes(**{"visibility": "public", **(wishes or {})}, options=options)
        self.source = defining.add(publisher.url + self.path, name, wishes)

    def says(self, content=None):
        if content is not None:
            self.publisher.put(self.path, content)
        try:
            return running.run(self.name)
        finally:
            self.source.refresh_from_db()

    @property
    def items(self):
        return held_by(self.name)

    @property
    def names(self):
        return sorted(record.name for record in self.items)
