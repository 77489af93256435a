"""Ends what would have no end. Links are always followed from a page that says something new, but not from repeats."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Collection

from server.sources.feeds.items import digest
from server.sources.site.likeness import Likeness, month_names
from server.sources.site.pages import Page, Pages
from server.sources.site.urls import shape_of

DEEPEST = 1_000
MOST_SEGMENTS, MOST_OF_ONE_SEGMENT = 24, 3
# How many new addresses may come from each kind of repeat. Those of one that leads to something new do not count.
FROM_COPIES, FROM_ECHOES, FROM_SELECTIONS, FROM_AN_OUTLINE = 100, 30, 200, 3_000
MOST_REPEATS_IN_A_ROW = 100
MOST_EMPTY_DATES, MORE_FOR_A_FULL_ONE = 60, 12
REMEMBERED_SECONDS = 365 * 86_400  # so that a calendar is followed further as time passes
_DATED = re.compile(
    r"(?<!\d)(19|20)\d\d[-/_.]?(0[1-9]|1[012])(?!\d{3})|(?<!\d)(19|20)\d\d[-/_.]\d\b|\b\d\d?[-.]\d\d?[-.](19|20)\d\d"
    r"|[ck]alend|agenda|(?<![a-z])(cal|date|day|week|month|year|datum|monat|jahr|mois|annee|mese|anno)(?![a-z])",
    re.I,
)


class Traps:
    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        self._first_with: dict[str, str] = {}  # by outline
        self._spent = Counter[str]()  # by kind of repeat
        self._empty_dates = Counter[str]()  # by the shape of the address
        self._seen_at = defaultdict[str, set[str]](set)  # words and parameters, by path
        for page in pages.values():
            if page.outline and not page.is_a_repeat:
                self._first_with[page.outline] = page.key
            if page.outline and page.found > time.time() - REMEMBERED_SECONDS:
                self._spent.update(page.spent)
                self._count_date(page)

    def note(self, page: Page, likeness: Likeness) -> None:
        is_new, has_changed, page.outline = not page.outline, page.outline != likeness.outline, likeness.outline
        is_all_known = self._is_all_known(page, likeness)
        page.is_a_selection = is_all_known and is_new if has_changed else page.is_a_selection
        page.is_a_repeat = self._first_with.setdefault(page.outline, page.key) != page.key or page.is_a_selection
        if is_new:
            self._count_date(page)
        if is_new and not page.is_a_repeat and (parent := self._pages.get(page.parent)) and parent.spent:
            self._spent.subtract(parent.spent)
            parent.spent, parent.is_fruitful = {}, True
            self._pages.put(parent)

    def forget(self, page: Page) -> None:
        if self._first_with.get(page.outline) == page.key:
            del self._first_with[page.outline]

    def is_noise(self, page: Page) -> bool:
        """Nobody searches for another order of the same list, or for another day on which nothing is on."""
        return page.is_a_selection or bool(page.is_a_repeat and page.repeats_before and _calendar_of(page))

    def lets_lead_on(self, page: Page, new_keys: Collection[str], *, is_a_copy: bool) -> bool:
        """Whether the addresses that nothing has linked to before are worth following from this page."""
        if not (new_keys and page.is_a_repeat) or page.spent or page.is_fruitful:
            return True
        in_a_row, folder = self._repeats_in_a_row(page), page.key.rpartition("/")[0]
        allowances = {page.outline: FROM_AN_OUTLINE}
        if is_a_copy:
            allowances[f"copy {page.digest}"] = FROM_COPIES
        if page.is_a_selection:
            allowances[page.key.partition("?")[0]] = FROM_SELECTIONS
        if in_a_row > 2:  # the same relative links, on a page that any address gives
            allowances[digest(page.outline, sorted(key.removeprefix(folder) for key in new_keys))] = FROM_ECHOES
        if in_a_row > MOST_REPEATS_IN_A_ROW or any(self._spent[kind] >= most for kind, most in allowances.items()):
            return False
        page.spent = dict.fromkeys(allowances, len(new_keys))
        self._spent.update(page.spent)
        return True

    def is_another_empty_date(self, page: Page) -> bool:
        """Before it is fetched. One that a page with something new links to never is."""
        return bool(page.repeats_before) and self._empty_dates[_calendar_of(page)] >= MOST_EMPTY_DATES

    def _repeats_in_a_row(self, page: Page | None) -> int:
        count = 0
        while page and page.is_a_repeat and not page.is_fruitful and count <= MOST_REPEATS_IN_A_ROW:
            page, count = self._pages.get(page.parent), count + 1
        return count

    def _is_all_known(self, page: Page, likeness: Likeness) -> bool:
        """Filters and sort orders: a new combination of values that were seen, showing only words that were."""
        path, _, query = page.key.partition("?")
        if not query:
            return False
        parts, known = likeness.words.union(query.split("&")), self._seen_at[path]
        is_all_known = parts <= known
        known |= parts
        return is_all_known and "&" in query and not _calendar_of(page)

    def _count_date(self, page: Page) -> None:
        if calendar := _calendar_of(page):
            self._empty_dates[calendar] += bool(page.repeats_before) if page.is_a_repeat else -MORE_FOR_A_FULL_ONE


def is_absurd(key: str, depth: int) -> bool:
    """As when a relative link adds to the address each time."""
    segments = key.partition("?")[0].split("/")
    repeated = Counter(each for each in segments if not each.isdigit())
    return depth > DEEPEST or len(segments) > MOST_SEGMENTS or max(repeated.values()) > MOST_OF_ONE_SEGMENT


def _calendar_of(page: Page) -> str:
    """Empty unless its address looks like a date's."""
    path = page.key.partition("/")[2].lower()
    if not _DATED.search(path) and not (
        re.search(r"(19|20)\d\d", path) and month_names() & set(re.split("[^a-z]", path))
    ):
        return ""
    return re.sub("[a-z]+", lambda word: "0" if word[0] in month_names() else word[0], shape_of(path))
