"""robots.txt, as RFC 9309 has it."""

from protego import Protego

ROBOT = "Hereabouts"
PATH = "/robots.txt"
MOST_BYTES = 1_000_000
ASKS_FOR_PEACE = (429, 503)


class Rules:
    def __init__(self, text: str) -> None:
        self._parsed = Protego.parse(text)
        self.delay = self._parsed.crawl_delay(ROBOT) or 0
        self.sitemaps = list(self._parsed.sitemaps)

    def allow(self, url: str) -> bool:
        return self._parsed.can_fetch(url, ROBOT)


def rules_in(status: int, body: bytes = b"") -> Rules | None:
    """A missing file allows everything. A failing server gives None, and nothing may be fetched from it."""
    if status >= 500 or status in ASKS_FOR_PEACE:
        return None
    return Rules(text_of(status, body))


def text_of(status: int, body: bytes) -> str:
    return body[:MOST_BYTES].decode("utf-8-sig", errors="replace") if status < 300 else ""
