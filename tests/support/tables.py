"""Small files to load, and what they became."""

import zipfile

from server.catalog.models import Resource
from server.catalog.records import decode
from server.sources import running
from server.sources.defining import Wishes


def cafes(count, first=1):
    rows = (f"{n},Café {n},cafe,{60.17 + n / 1e5:.6f},24.940000\n" for n in range(first, first + count))
    return "id,name,type,lat,lon\n" + "".join(rows)


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def load(path, name="", **options):
    return running.load(path, name, Wishes(options=options))


def held_by(source):
    """By the source's own id."""
    texts = Resource.objects.filter(source__name=getattr(source, "name", source)).values_list("record", flat=True)
    return {record.source_id: record for record in map(decode, texts)}


def loaded(path, **options):
    """By name."""
    return sorted(held_by(load(path, **options).source).values(), key=lambda record: (record.name, record.source_id))
