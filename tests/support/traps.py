"""A generated site in which real pages lie among, and behind, addresses without end."""

import random
from datetime import date, timedelta
from itertools import count
from urllib.parse import urlencode

from tests.support.sites import page

COLOURS, SIZES = ("red", "green", "blue", "grey", "teal", "pink"), ("small", "medium", "large", "huge")


def word(number):
    """One of its own for each number."""
    return "zo" + "".join("bcdfghjklm"[int(digit)] + "a" for digit in str(number))


class Traps:
    def __init__(self, site):
        self._random, self._numbers, self._visits = random.Random(1), count(), count(1)
        self.real, self._site, self._today = set(), site, date.today()  # noqa: DTZ011
        self._items = [self._real(f"/items/{number}") for number in range(24)]
        self._events = {self._today + timedelta(days): self._real(f"/events/{days}") for days in (-100, 40, 400)}
        self._rooms = {
            place: [self._real(f"/{place}/{name}") for name in "abcd"] for place in ("hall", "wing", "annex")
        }
        self._real("/loop/real")
        self._attachments = [self._real(f"/attachments/{number}") for number in range(110)]
        self._last_photo = self._real("/photographer")
        site.pages |= {
            "/": page("Home", *self._entrances()),
            "/calendar": self._month,
            "/shop": self._shop,
            "/list": self._list,
            "/minutes": self._minutes,
            "/gallery": self._gallery,
            "/article": lambda visit: page("Article", "?b=2&a=1", "?a=1&b=2&a=1", "?a=1&b=2&utm_source=x"),
        }
        self.real |= {"Home", "Article"}
        site.otherwise = self._anything

    def _entrances(self):
        with_ids = "/hall/a", "/wing/a", "/annex/a"
        return (
            *with_ids,
            "/calendar",
            "/shop",
            "/list",
            "/minutes",
            "/gallery",
            "/article?a=1&b=2",
            "/loop/",
            "/loop/real",
            "/round/0",
        )

    def _real(self, path):
        title = word(next(self._numbers))
        self.real.add(title)
        self._site.pages[path] = lambda visit: page(title, *self._neighbours(path), text=f"All about {title}.")
        return path, title

    def _neighbours(self, path):
        """Each part of the building adds another kind of visit's id."""
        place = path.split("/")[1]
        ids = {
            "hall": lambda: f";jsessionid={self._random.getrandbits(64):X}",
            "wing": lambda: f"?trail={self._random.getrandbits(64):016x}",
            "annex": lambda: f"?visit={next(self._visits)}",
        }
        return [url + ids[place]() for url, _ in self._rooms.get(place, ())]

    def _month(self, visit):
        year, month = int(visit.values.get("y", self._today.year)), int(visit.values.get("m", self._today.month))
        first = date(year, month, 1)
        others = [f"?y={each.year}&m={each.month}" for each in (first - timedelta(1), first + timedelta(31))]
        days = [f"/day/{first + timedelta(day)}" for day in range(28)]
        events = [link for day, link in self._events.items() if (day.year, day.month) == (year, month)]
        return page(f"{first:%B %Y}", *others, *days, *events, text=" ".join(title for _, title in events))

    def _shop(self, visit):
        """Filters and orders in every combination."""
        chosen = (
            random.Random(str(sorted(visit.values.items()))).sample(self._items[:8], 4)
            if visit.values
            else self._items[:8]
        )
        changes = [{name: value} for name in COLOURS for value in SIZES]
        links = [
            f"?{urlencode(change | {k: v for k, v in visit.values.items() if k not in change})}" for change in changes
        ]
        return page("Shop", *links[len(visit.values) * 4 :][:4], *chosen, text=" ".join(title for _, title in chosen))

    def _list(self, visit):
        """It has a next page long after its last item."""
        number = int(visit.values.get("page", 0))
        items = self._items[8 + 2 * number :][:2]
        return page(f"List, page {number}", f"?page={number + 1}", *items, text=" ".join(title for _, title in items))

    def _minutes(self, visit):
        """More in a row than a trap is followed for, and each leads to something real."""
        number = int(visit.values.get("n", 0))
        onward = [f"?n={number + 1}"] * (number + 1 < len(self._attachments))
        return page(f"Minutes no. {number}", *onward, self._attachments[number][0])

    def _gallery(self, visit):
        number = int(visit.values.get("n", 0))
        return page(
            "Gallery", f"?n={number + 1}" if number < 15 else self._last_photo[0], text=f'<img src="{number}.jpg">'
        )

    def _anything(self, visit):
        if visit.path.startswith("/day/"):
            day = date.fromisoformat(visit.path[5:])
            return page(f"{day:%A %d %B %Y}", f"{day + timedelta(1)}", f"{day - timedelta(1)}", text="Nothing is on.")
        if visit.path.startswith("/loop/"):
            return page(
                "Oops", "more/", "other/", "help/", text=f"No {visit.path}. Request {self._random.getrandbits(128):x}"
            )
        if visit.path.startswith("/round/"):
            return 302, {"Location": str(int(visit.path[7:]) + 1)}, ""
        return 404, {}, ""
