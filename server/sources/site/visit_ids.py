"""Learns which part of a site's addresses is a visit's id, by seeing that it changes nothing."""

from collections import defaultdict

from server.sources.site.pages import Page, Pages
from server.sources.site.urls import address_of, is_a_token, variable_parts

# A language or a page number can also change nothing on a few pages, so a plain value needs more proof than a token.
PAGES_FOR_A_TOKEN, PAGES_FOR_A_PLAIN_VALUE, PLAIN_VALUES = 2, 3, 12
PROOF_PER_DOUBT = 5


class VisitIds:
    def __init__(self, names: list[str]) -> None:
        self.names = frozenset(names)
        self._seen: dict[tuple[str, str], str] = {}  # the content, by a part's name and the rest of the address
        self._proof, self._doubts = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        self._values = defaultdict[str, set[str]](set)

    def learn_from(self, page: Page, pages: Pages) -> bool:
        """Returns whether there is a new name."""
        for name, value in variable_parts(page.url):
            if name in self.names:
                continue
            by_token, rest = is_a_token(value), address_of(page.url, self.names | {name}).key
            if (name, rest) not in self._seen and rest in pages and pages[rest].digest:
                self._seen[name, rest] = _content(pages[rest], by_token)
            content, earlier = _content(page, by_token), self._seen.get((name, rest))
            self._seen.setdefault((name, rest), content)
            if earlier == content:
                self._proof[name].add(content)
                self._values[name].add(value)
            elif earlier:
                self._doubts[name].add(content)
            least = PAGES_FOR_A_TOKEN if by_token else PAGES_FOR_A_PLAIN_VALUE
            is_proven = len(self._proof[name]) >= max(least, PROOF_PER_DOUBT * len(self._doubts[name]))
            if is_proven and (by_token or len(self._values[name]) >= PLAIN_VALUES):
                self.names |= {name}
                return True
        return False


def _content(page: Page, by_token: bool) -> str:
    """A page that counts its visitors is the same page."""
    return page.outline if by_token else page.digest
