"""What a page says of whose it is."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import unquote, urlsplit

from server.language.tokens import words
from server.sources.addresses import site_name
from server.sources.domains import own_labels
from server.sources.extraction import postcodes
from server.sources.extraction.names import (
    COPYRIGHT,
    LEGAL_FORM,
    LONGEST_NAME,
    is_a_name,
    is_an_organisation,
    name_key,
    names_in,
    without_a_lead_in,
)
from server.sources.extraction.vocabulary import CAPITAL, any_of
from server.sources.markup import Element, one_line

MOST_TEXT_SEARCHED, FOOT_SEARCHED = 50_000, 3_000
LONGEST_ADDITION = 14  # letters after the host's name, as in "Acme Insurance" for acme.com
# What speaks for a text being the site's name. Those who say the same add up.
AS_THE_HOST, LIKE_THE_HOST, COPYRIGHT_HOLDER, LOGO, TITLE, AN_ORGANISATION = 4.0, 2.0, 2.5, 1.0, 1.0, 0.75
SURE = 3.0

_CONTACT_PAGE = re.compile(any_of("contact_pages"))
_CONTACT_TITLE = re.compile(rf"{any_of('contact_pages')}\w{{0,4}}(?i: us| oss?)?|Contact (?!Lens){CAPITAL}.*")
_NEWS = re.compile(rf"/{any_of('news_pages')}/.|/20\d\d/")
_FIRST_PAGE = re.compile(r"/?(?:[a-z]{2}/?)?(?:(?:index|default|home)(?:\.\w+)?)?")
_BETWEEN_TITLES = re.compile(r" [-–—:»«>/~]+ | ?[|•·] ?|: ")
_OF_A_LOGO = re.compile(
    rf"(?i)[\[\]]|\b(?:(?:zur|back to|retour à l.) ?)?{any_of('logo_words')}\b(?: (?:of|der|des|de|di|van)\b)?"
)
_LOGOS = (
    "(//img[contains(translate(concat(@src, @id, @class, @alt, ../@id, ../@class, ../../@id, ../../@class),"
    " 'LOG', 'log'), 'logo')])[1]/@alt"
)
_STATED = "head/meta[@property='og:site_name' or @name='og:site_name' or @name='application-name']/@content"
_SPELT_IN_HOSTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "&": " "})


def is_for_contact(url: str) -> bool:
    return bool(_CONTACT_PAGE.search(urlsplit(url).path))


class Site:
    def __init__(self, url: str, title: str, text: str, stated_name: str = "", logo: str = "") -> None:
        self._url, self._text, self._title, self._logo = url, text, title, logo
        self._host = site_name(url)
        self._label = re.sub(r"[^a-z0-9]", "", max(own_labels(self._host), key=len, default=""))
        self._stated = next(iter(_names_of(stated_name)), "")

    @classmethod
    def of(cls, root: Element, url: str, text: str) -> "Site":
        title, stated, logo = (one_line(root.xpath(f"string({each})")) for each in ("head/title", _STATED, _LOGOS))
        return cls(url, title, text, stated, logo)

    @cached_property
    def name(self) -> str:
        return self._stated or max(self._scores, key=self._scores.__getitem__, default=self._host)

    @property
    def is_sure_of_its_name(self) -> bool:
        return bool(self._stated) or self._scores.get(self.name, 0) >= SURE

    @property
    def is_news(self) -> bool:
        return bool(_NEWS.search(urlsplit(self._url).path))

    @property
    def is_first(self) -> bool:
        return bool(_FIRST_PAGE.fullmatch(urlsplit(self._url).path)) and not urlsplit(self._url).query

    @cached_property
    def is_for_contact(self) -> bool:
        """Whether this is the page that says where the whole site's owner is, as /contact/tax-office is not."""
        *folders, last = [each for each in unquote(urlsplit(self._url).path).split("/") if each] or [""]
        is_called_so = _CONTACT_PAGE.search(last) or any(
            map(_CONTACT_TITLE.fullmatch, _BETWEEN_TITLES.split(self._title))
        )
        return bool(is_called_so) and sum(len(each) > 2 and "about" not in each for each in folders) == 0

    def is_called(self, name: str) -> bool:
        return self.is_called_just(name) or self._is_as_the_host(name)

    def is_called_just(self, name: str) -> bool:
        return (name_key(name) or None) in (name_key(self.name), name_key(self._owner), self._label)

    @cached_property
    def _scores(self) -> dict[str, float]:
        titles, logos = _names_of(self._title), _names_of(_OF_A_LOGO.sub("", self._logo))
        # A title starts with the page's own name, except on the first page.
        is_first = self.is_first
        sources = ((COPYRIGHT_HOLDER, [self._owner]), (TITLE, titles if is_first else titles[::-1]), (LOGO, logos[:1]))
        scores = {}
        for name in filter(None, [*(name for _, names in sources for name in names), self._spelt_out]):
            said = sum(weight for weight, names in sources if name_key(name) in map(name_key, names))
            is_the_same = self._is_as_the_host(name) and not self._is_a_towns
            likeness = AS_THE_HOST if is_the_same else LIKE_THE_HOST * self._is_like_the_host(name)
            is_a_domain = bool(re.search(r"\w\.[a-z]{2,4}$", name))
            score = said + likeness + AN_ORGANISATION * is_an_organisation(name) - TITLE * is_a_domain
            # A title of one part is the page's own, and the logo may be a sponsor's.
            if likeness or said > TITLE or (name in titles and (is_first or _BETWEEN_TITLES.search(self._title))):
                scores[name] = score
        return scores

    @cached_property
    def _owner(self) -> str:
        """As its notice of copyright has it. Of several, the others are its designer's or a map's."""
        owners = []
        for found in list(COPYRIGHT.finditer(self._text[-FOOT_SEARCHED:]))[-3:]:
            after = found.string[found.end() :].partition("\n")[0]
            before = found.string[: found.start()].rpartition("\n")[2][-LONGEST_NAME:]
            for name in [before[slice(*span)] for span in names_in(before, 0, len(before))][-1:]:
                owners += [name] if LEGAL_FORM.search(name) or self._is_like_the_host(name) else []
            if (span := next(names_in(after, 0, len(after)), None)) and span[0] == 0 and not _is_a_credit(before):
                owners.append(after[: span[1]])
        owners = [each for each in owners if not re.match("Google|OpenStreetMap|Mapbox", each)]
        return max(reversed(owners), key=self._is_like_the_host, default="")

    @cached_property
    def _spelt_out(self) -> str:
        """The host's name as the text or the title writes it: "Rosa's Bakery" for rosasbakery.com."""
        letters, text = "[ '’&.,-]{0,3}".join(self._label), f"{self._title}\n{self._text[:MOST_TEXT_SEARCHED]}"
        spelt = re.finditer(rf"\b(?={CAPITAL})(?i:{letters})(?![\w@]|\.\w)", text)
        counts = Counter(found[0] for found in spelt) if len(self._label) > 3 else Counter()
        return counts.most_common(1)[0][0] if counts else ""

    @cached_property
    def _is_a_towns(self) -> bool:
        return bool(postcodes.towns_named(self._label))

    def _is_as_the_host(self, name: str) -> bool:
        """At vaduz.li, the Vaduz Library is not the site."""
        label = self._label
        longest = len(label) + (0 if self._is_a_towns else LONGEST_ADDITION - 1)
        return len(label) > 3 and any(
            3 < len(key) <= longest and (key.startswith(label) or (label.startswith(key) and 2 * len(key) > len(label)))
            for key in (name_key(name), name_key(name.lower().translate(_SPELT_IN_HOSTS)), "".join(words(name)))
        )

    def _is_like_the_host(self, name: str) -> bool:
        """Much of the host is its words or its initials: "Katz, Marshall & Banks" at kmblegal.com."""
        found = {*words(name), *words(name.lower().translate(_SPELT_IN_HOSTS))}
        shared = sum(len(word) for word in found if len(word) > 2 and word in self._label)
        initials = "".join(word[0] for word in name.split() if word[0].isupper()).lower()
        is_abbreviated = len(initials) > 2 and self._label.startswith(initials[:3])
        is_within = len(self._label) > 3 and self._label in name_key(name)
        return 2 * shared >= len(self._label) > 0 or is_abbreviated or is_within or self._is_as_the_host(name)


def _names_of(title: str) -> Sequence[str]:
    parts = (without_a_lead_in(part.strip(" -–|:")) for part in _BETWEEN_TITLES.split(title[:300]))
    return [part for part in parts if is_a_name(part) and not re.search(r"(?i)\.(png|jpe?g|gif|svg)$|_", part)]


def _is_a_credit(before: str) -> bool:
    return bool(re.search(r"(?i)\b(?:by|foto|photo|bild|design|data)\W*$", before))
