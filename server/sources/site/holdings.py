"""Which of a site's pages are indexed, which are copies of those, and which seem to be lost."""

import time
from collections import Counter, defaultdict

from server.catalog import writing
from server.catalog.models import Source
from server.catalog.reading import entry_by_own_id
from server.catalog.records import Record
from server.outbound.download import UNKNOWN
from server.sources.site import pace
from server.sources.site.frontier import Frontier
from server.sources.site.likeness import says_much_the_same
from server.sources.site.pages import Contents, Page, State


class Holdings:
    def __init__(self, source: Source, frontier: Frontier) -> None:
        self._source, self._frontier, self._pages = source, frontier, frontier.pages
        self.indexed = sum(page.state == "indexed" for page in self._pages.values())
        self.outcome, self.gains = Counter[str](), 0
        # Indexed pages that seem to have gone. They stay until it is seen that the site has not just broken.
        self.losses: dict[str, tuple[State, str, str]] = {}  # each with its new state, `same_as` and digest
        self._originals = {page.digest: page.key for page in self._pages.values() if page.state == "indexed"}
        self._pointing_at = defaultdict[str, set[str]](set)  # a page's copies, and those that call it canonical
        for page in self._pages.values():
            self._note_pointers(page)
        self._records: dict[str, Record | None] = {}  # yet to be saved. None removes
        self._finds_seen: set[str] = set()

    def has_the_like_of(self, page: Page, digest: str) -> bool:
        return self._originals.get(digest, page.key) != page.key

    def takes_as_a_copy(self, page: Page, digest: str, text: str) -> bool:
        """The canonical address stands for all, or else the plainest. Some sites call every page's their home page."""
        if says_much_the_same(text, self._text_of(page.canonical)):
            self.become(page, "copy", page.canonical, digest, is_sure=True)
            return True
        rival = self._pages[self._originals.get(digest, page.key)]
        if (len(rival.key), rival.key) < (len(page.key), page.key) and rival.canonical != page.key:
            self.become(page, "copy", rival.key, digest)
            return True
        return False

    def index(self, page: Page, digest: str, record: Record, finds: list[Record]) -> None:
        for other in [self._pages.get(key) for key in {self._originals.get(digest, ""), *self._pointing_at[page.key]}]:
            if other and other is not page and other.state == "indexed" and other.key not in self.losses:
                is_bettered = other.canonical == page.key and says_much_the_same(self._text_of(other.key), record.text)
                if is_bettered or other.digest == digest:
                    self.become(other, "copy", page.key, other.digest, is_sure=True)
        self.become(page, "indexed", digest=digest)
        self._records[page.key] = record
        for find in finds:  # a new one is searchable at once. Settling weighs it against those on other pages
            if find.source_id not in self._finds_seen and not entry_by_own_id(self._source.pk, find.source_id):
                self._records[find.source_id] = find
            self._finds_seen.add(find.source_id)

    def become(self, page: Page, state: State, same_as: str = "", digest: str = "", *, is_sure: bool = False) -> None:
        """An indexed page leaves at once only if that `is_sure`, as when the site has asked for it."""
        was_indexed, is_indexed = page.state == "indexed", state == "indexed"
        if self._originals.get(page.digest) == page.key and (not is_indexed or digest != page.digest):
            del self._originals[page.digest]
            self._release_copies(page, same_as if digest == page.digest else "")
        if was_indexed and not is_indexed:
            if not is_sure:
                self.losses[page.key] = state, same_as, digest
                return
            self._records[page.key] = None
        self.losses.pop(page.key, None)
        page.state, page.same_as, page.digest = state, same_as, digest
        self.indexed += is_indexed - was_indexed
        self.gains += is_indexed - was_indexed
        if is_indexed:
            self._originals[digest] = page.key
        self._note_pointers(page)
        self._pages.put(page, None if state in ("indexed", "copy") else Contents())

    def accept_losses(self) -> None:
        for key, (state, same_as, digest) in list(self.losses.items()):
            page = self._pages[key]
            # In a list of several pages, one may have had what the next then lost.
            if state != "copy" or self._originals.get(digest) == same_as:
                self.become(page, state, same_as, digest, is_sure=True)
                pace.note_check(page, time.time(), has_changed=True)
            page.version = UNKNOWN
            self._pages.put(page)
        self.losses = {}

    def forget(self, page: Page) -> None:
        self.become(page, "", is_sure=True)
        self._frontier.traps.forget(page)
        self._pages.drop(page.key)

    def save(self) -> None:
        """Call it in a transaction."""
        source, records = self._source, self._records
        self._pages.save()
        self.outcome.update(writing.put(source, [writing.Encoded.of(each) for each in records.values() if each]))
        self.outcome["removed"] += len(writing.remove(source, [key for key in records if records[key] is None]))
        self._records = {}

    def record_of(self, key: str) -> Record | None:
        """Of an indexed page."""
        if key not in self._pages or self._pages[key].state != "indexed" or key in self.losses:
            return None
        entry = None if key in self._records else entry_by_own_id(self._source.pk, key)
        return entry.record if entry else self._records.get(key)

    def _text_of(self, key: str) -> str:
        return record.text if (record := self.record_of(key)) else ""

    def _note_pointers(self, page: Page) -> None:
        for key in filter(None, (page.same_as, page.canonical)):
            self._pointing_at[key].add(page.key)

    def _release_copies(self, page: Page, heir: str) -> None:
        """Without an heir they may now be pages of their own, and are read again."""
        for copy in filter(None, map(self._pages.get, list(self._pointing_at[page.key]))):
            if copy.state == "copy" and copy.same_as == page.key and copy.key != heir:
                copy.same_as = heir
                self._note_pointers(copy)
                if not heir:
                    copy.version, copy.checked = UNKNOWN, 0
                    self._frontier.put_first(copy)
                self._pages.put(copy)
