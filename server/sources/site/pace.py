"""How often a page is looked at again."""

from server.common.times import DAY, HOUR
from server.sources.site.pages import Page

SHORTEST, FIRST, LONGEST = HOUR, DAY, 14 * DAY
QUICKER, SLOWER = 0.5, 1.5
EARLY_SHARE = 0.9  # one that is nearly due goes with this run, rather than call for another


def note_check(page: Page, now: float, *, has_changed: bool) -> None:
    """A look before its time that finds nothing new says nothing of the page's pace."""
    if not page.interval:
        page.interval = FIRST
    elif has_changed:
        page.interval = max(page.interval * QUICKER, SHORTEST)
    elif now - page.checked >= EARLY_SHARE * page.interval:
        page.interval = min(page.interval * SLOWER, DAY if page.is_a_sitemap else LONGEST)
    page.checked, page.has_failed = now, False


def due_at(page: Page, longest: float = LONGEST) -> float:
    return page.checked + EARLY_SHARE * min(SHORTEST if page.has_failed else page.interval, longest)
