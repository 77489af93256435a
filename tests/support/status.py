"""Sensors, and asking through the real API."""

from urllib.parse import urlencode

from server.catalog import sensors
from server.catalog.models import Resource
from tests.support.people import Caller
from tests.support.worlds import HERE


def id_of(record, source="test"):
    return str(Resource.objects.get(source__name=source, own_id=record.source_id).pk)


class Sensor(Caller):
    def __init__(self, source="test"):
        self.source = source
        super().__init__(sensors.add(f"Sensor of {source}", source))

    def set(self, record, ttl=900, **values):
        return self.post(f"resources/{id_of(record, self.source)}/status", values=values, ttl=ttl)


def reply_to(text, caller=None, path="search", **parameters):
    query = urlencode({"q": text, "lat": HERE.lat, "lon": HERE.lon, **parameters})
    return (caller or Caller()).get(f"{path}?{query}")


def found(text, caller=None, **parameters):
    """The properties of the results on all pages."""
    reply, caller = reply_to(text, caller, **parameters), caller or Caller()
    features = reply["features"]
    while reply["next"]:
        reply = caller.get(reply["next"])
        features += reply["features"]
    return [feature["properties"] for feature in features]


def names_found(text, caller=None, **parameters):
    return [each["name"] for each in found(text, caller, **parameters)]
