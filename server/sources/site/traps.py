"""Ends what would have no end. Links are always followed from a page that says something new, but not from repeats."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from server.sources.site.likeness import Likeness, month_names
from server.sources.site.pages import Page
from server.sources.site.urls import shape_of

DEEPEST = 1_000
MOST_SEGMENTS, MOST_OF_ONE_SEGMENT = 24, 3
# How many of each kind may lead on to new addresses.
MOST_COPIES, MOST_OF_AN_OUTLINE, MOST_SELECTIONS = 10, 1_000, 50
MOST_REPEATS_IN_A_ROW = 100
MOST_EMPTY_DATES, MORE_FOR_A_FULL_ONE = 60, 12
REMEMBERED_SECONDS = 365 * 86_400  # so that a calendar is followed further as time passes
_DATED = re.compile(
    r"(?<!\d)(19|20)\d\d[-/_.]?(0[1-9]|1[012])(?!\d{3})|(?<!\d)(19|20)\d\d[-/_.]\d\b|\b\d\d?[-.]\d\d?[-.](19|20)\d\d"
    r"|[ck]alend|agenda|(?<![a-z])(cal|date|day|week|month|year|datum|monat|jahr|mois|annee|mese|anno)(?![a-z])",
    re.I,
)


class Traps:
    def __init__(self, pages: Iterable[Page]) -> None:
        self._first_with: dict[str, str] = {}  # by outline
        self._led_on = Counter[str]()
        self._empty_dates = Counter[str]()  # by the shape of the address
        self._seen_at = defaultdict[str, set[str]](set)  # words and parameters, by path
        for page in pages:
            if page.outline and not page.is_a_repeat:
                self._first_with[page.outline] = page.key
            if page.outline and page.found > time.time() - REMEMBERED_SECONDS:
                self._led_on[page.led_on_as] += 1
                self._count_date(page)

    def note(self, page: Page, likeness: Likeness) -> None:
        is_new, page.outline = not page.outline, likeness.outline
        page.is_a_repeat = self._first_with.setdefault(page.outline, page.key) != page.key
        if is_new:
            self._count_date(page)

    def forget(self, page: Page) -> None:
        if self._first_with.get(page.outline) == page.key:
            del self._first_with[page.outline]

    def lets_lead_on(self, page: Page, likeness: Likeness, new_keys: Collection[str], *, is_a_copy: bool) -> bool:
        """Whether the addresses that nothing has linked to before are worth following from this page."""
        path = page.key.partition("?")[0]
        is_a_selection = self._is_a_selection(page, likeness) and all(key.startswith(f"{path}?") for key in new_keys)
        if not new_keys or page.led_on_as:
            return True
        if is_a_copy:
            kind, most = page.digest, MOST_COPIES
        elif is_a_selection:
            kind, most = path, MOST_SELECTIONS
        elif page.is_a_repeat:
            kind, most = page.outline, MOST_OF_AN_OUTLINE * (page.repeats_before < MOST_REPEATS_IN_A_ROW)
        else:
            return True
        if self._led_on[kind] >= most:
            return False
        self._led_on[kind] += 1
        page.led_on_as = kind
        return True

    def is_another_empty_date(self, page: Page) -> bool:
        """Before it is fetched. One that a page with something new links to never is."""
        return bool(page.repeats_before) and self._empty_dates[_calendar_of(page)] >= MOST_EMPTY_DATES

    def _is_a_selection(self, page: Page, likeness: Likeness) -> bool:
        """Filters and sort orders: a new combination of values that were seen, showing only words that were."""
        path, _, query = page.key.partition("?")
        if not query:
            return False
        parts, known = likeness.words.union(query.split("&")), self._seen_at[path]
        is_all_known = parts <= known
        known |= parts
        return is_all_known and "&" in query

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
