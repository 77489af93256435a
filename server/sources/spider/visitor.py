"""Fetches as a polite robot: only what robots.txt allows, at every redirect, and with pauses."""

import time
from urllib.parse import urljoin

from django.conf import settings

from server.common.errors import Refusal
from server.outbound.download import MOST_REDIRECTS, Declined, Redirected, fetch
from server.outbound.policy import checked_url
from server.sources import robots
from server.sources.addresses import home_page
from server.sources.feeds.dialects import LIMITS

LONGEST_DELAY = 30  # a site that asks for more is left alone
_LIMITS = LIMITS._replace(most_bytes=10_000_000, follows_redirects=False)
_ROBOTS_LIMITS = LIMITS._replace(most_bytes=robots.MOST_BYTES)


class Visitor:
    def __init__(self, trusted: str, *, is_a_robot: bool = True) -> None:
        self._trusted, self._is_a_robot = trusted, is_a_robot
        self._rules: dict[str, robots.Rules | None] = {}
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
                if declined.status in robots.ASKS_FOR_PEACE:
                    self._rules[site] = None
                raise
            finally:
                self._last_visit[site] = time.monotonic()
        raise Refusal(f"The address redirects more than {MOST_REDIRECTS} times.")

    def may_get(self, url: str) -> bool:
        if not self._is_a_robot:
            return True
        if (site := home_page(url)) not in self._rules:
            self._rules[site], self._last_visit[site] = self._rules_of(site), time.monotonic()
        rules = self._rules[site]
        return rules is not None and rules.allow(url) and rules.delay <= LONGEST_DELAY

    def _delay(self, site: str) -> float:
        rules = self._rules[site]
        return max(float(settings.CRAWL_DELAY), rules.delay if rules else 0)

    def _rules_of(self, site: str) -> robots.Rules | None:
        try:
            return robots.rules_in(200, fetch(urljoin(site, robots.PATH), trusted=self._trusted, limits=_ROBOTS_LIMITS))
        except Declined as declined:
            return robots.rules_in(declined.status)
        except Refusal:
            return None
