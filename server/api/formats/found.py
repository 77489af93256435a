from datetime import datetime
from typing import NamedTuple

from server.search.features import Json


class Found(NamedTuple):
    collection: Json
    query: str
    at: datetime
    url: str  # of this reply
    site: str

    @property
    def title(self) -> str:
        return f"Hereabouts: {self.query}" if self.query else "Hereabouts"

    @property
    def credits(self) -> str:
        return "; ".join(f"{each['text']} {each['url']}".strip() for each in self.collection["credits"])

    @property
    def located(self) -> list[Json]:
        return [feature for feature in self.collection["features"] if feature["geometry"]]

    def link_to(self, feature: Json) -> str:
        return f"{self.site}/place/{feature['id']}"


def title_of(feature: Json) -> str:
    return str(feature["properties"]["name"] or feature["properties"]["label"])


def summary_of(feature: Json) -> str:
    properties = feature["properties"]
    text = properties.get("text") or properties.get("snippet", {}).get("text")
    return str(text or ", ".join(filter(None, (properties["label"], properties["address"]))))
