"""Fetches as a polite robot: only what robots.txt allows, at every redirect, and with pauses."""

import time
from urllib.parse import urljoin

from django.conf import settings
from protego import Protego

from server.common.errors import Refusal
from server.outbound.download import MOST_REDIRECTS, Declined, Redirected, fetch
from server.outbound.policy import checked_url
from server.sources.addresses import home_page
from server.sources.feeds.dialects import LIMITS

ROBOT = "Hereabouts"
LONGEST_DELAY = 30  # a site that asks for more is left alone
_LIMITS = LIMITS._replace(most_bytes=10_000_000, follows_redirects=False)
_ROBOTS_LIMITS = LIMITS._replace(most_bytes=1_000_000)
_EVERYTHING, _NOTHING = "", "User-agent: *\nDisallow: /"
_ASKS_FOR_PEACE = (429, 503)


class Visitor:
    def __init__(self, trusted: str, *, is_a_robot: bool = True) -> None:
        self._trusted, self._is_a_robot = trusted, is_a_robot
        self._rules: dict[str, Protego] = {}
        self._last_visit: dict[str, float] = {}

    def get(self, url: str) -> tuple[str, bytes]:
        """The address after redirects, and the body."""
        for _ in range(MOST_REDIRECTS + 1):
            checked_url(url, self._trusted)
            if not self.may_get(url):
                raise Refusal("Its robots.txt does not allow it, or cannot be read.")
            site = home_page(url)
            if self._is_a_robot:
                time.sleep(max(self._last_visit[site] + self._delay(site) - time.monotonic(), 0))
            try:
                return url, fetch(url, trusted=self._trusted, limits=_LIMITS)
            except Redirected as redirected:
                url = redirected.url
            except Declined as declined:
                if declined.status in _ASKS_FOR_PEACE:
                    self._rules[site] = Protego.parse(_NOTHING)
                raise
            finally:
                self._last_visit[site] = time.monotonic()
        raise Refusal(f"The address redirects more than {MOST_REDIRECTS} times.")

    def may_get(self, url: str) -> bool:
        if not self._is_a_robot:
            return True
        if (site := home_page(url)) not in self._rules:
            self._rules[site], self._last_visit[site] = Protego.parse(self._robots_txt(site)), time.monotonic()
        rules = self._rules[site]
        return rules.can_fetch(url, ROBOT) and (rules.crawl_delay(ROBOT) or 0) <= LONGEST_DELAY

    def _delay(self, site: str) -> float:
        return max(float(settings.CRAWL_DELAY), self._rules[site].crawl_delay(ROBOT) or 0)

    def _robots_txt(self, site: str) -> str:
        """As RFC 9309 has it, a missing file allows everything and a failing server nothing."""
        try:
            body = fetch(urljoin(site, "/robots.txt"), trusted=self._trusted, limits=_ROBOTS_LIMITS)
        except Declined as declined:
            return _NOTHING if declined.status >= 500 or declined.status in _ASKS_FOR_PEACE else _EVERYTHING
        except Refusal:
            return _NOTHING
        return body.decode("utf-8-sig", errors="replace")
