"""What sort of feed it is: its language, its country, its type, and whether it is a podcast."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from urllib.parse import urlsplit

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from server.catalog.records import FeedType, Record
from server.language import usage
from server.search.world import gazetteer
from server.sources.feeds.items import Document, Item

CHARACTERS_SAMPLED = 2_000
ITEMS_SAMPLED = 30
LEAST_LETTERS = 60  # for a text to overrule its feed's language
SURE, LIKELY = 0.9, 0.5
LEAST_PLACED_ITEMS, LEAST_SHARE_OF_A_COUNTRY = 3, 0.6
# Countries' domains that are sold for their letters.
_VANITY_DOMAINS = frozenset({"ai", "am", "cc", "co", "fm", "gg", "io", "ly", "me", "nu", "sh", "to", "tv", "ws"})
_OTHER_DOMAINS = {"uk": "GB", "gov": "US", "mil": "US"}
_SAYS_CLASSIFIEDS = re.compile(
    r"classified|craigslist|for (sale|rent)|marketplace|\bjobs\b|vacancies|kleinanzeigen|annonces|annunci|anuncios"
    r"|clasificados|stellenangebote|объявлени",
    re.I,
)
_AN_OFFER = re.compile(r"[$€£] ?\d[\d.,]*(?![\d.,]* ?(m|b|k|tr|cr))|\d ?(€|kr\b|zł)|^(for sale|wanted|selling)\b", re.I)
_SAYS_WARNINGS = re.compile(
    r"\b(warnings?|alerts?|advisories|earthquakes?|incidents|disasters?|warnungen|allert[ae]|avisos|vigilance)\b", re.I
)
_SAYS_EVENTS = re.compile(r"\b(events|calendar|what'?s on|veranstaltungen|termine|eventi|eventos|événements)\b", re.I)
_SAYS_NEWS = re.compile(
    r"news\b|headlines|nachrichten|zeitung|notizie|noticias|actualit|aktualit|nieuws|uutiset|nyhe[td]er|новости|新闻"
    r"|\b(times|herald|gazette|tribune|press)\b",
    re.I,
)
_SAYS_BLOG = re.compile(r"blog|wordpress\.com|tumblr|substack|medium\.com|github\.io|ブログ|博客|блог", re.I)
_BLOGGING_TOOL = re.compile(r"wordpress|blogger|hugo|jekyll|ghost|eleventy|pelican|hexo|typepad|squarespace", re.I)
NEWSROOM_AUTHORS, NEWSROOM_ITEMS_A_DAY = 4, 8


def language_of(document: Document, items: Sequence[Item]) -> str:
    """Feeds state English by default, so that is checked."""
    stated = language_code(document.language or next((item.language for item in items), ""))
    if stated not in ("", "en"):
        return stated
    sample = " ".join([document.title, *(f"{item.title} {item.text[:200]}" for item in items[:ITEMS_SAMPLED])])
    # The identifier is lost in a list of names and numbers, where a few everyday words still tell.
    return _detected(sample, SURE if stated else LIKELY, LEAST_LETTERS) or usage.language_of(sample)


def language_of_item(item: Item, of_feed: str) -> str:
    stated = language_code(item.language)
    if stated not in ("", "en"):
        return stated
    return _detected(f"{item.title} {item.text}", SURE, LEAST_LETTERS) or of_feed


def language_code(tag: str) -> str:
    found = re.fullmatch(r"([a-z]{2})([-_][\w-]+)?", tag.strip().lower())
    return found[1] if found else ""


def country_of_language(tag: str) -> str:
    """American English is what programs state when nobody has told them otherwise."""
    found = re.fullmatch(r"[A-Z]{2}[-_]([A-Z]{2})", tag.strip().upper())
    return found[1] if found and found[0][:2] + found[1] != "ENUS" and gazetteer().country(found[1]) else ""


def country_of_domain(host: str) -> str:
    """Of a host's name or an email address."""
    name, _, ending = host.lower().rpartition(".")
    code = _OTHER_DOMAINS.get(ending, ending.upper())
    return code if name and len(code) == 2 and ending not in _VANITY_DOMAINS and gazetteer().country(code) else ""


def stated_country(document: Document, url: str) -> str:
    hosts = [urlsplit(each).hostname or "" for each in (document.site, url)]
    senders = {block.tags["sender"] for message in document.messages for block in message.blocks}
    domains = map(country_of_domain, [*(senders if len(senders) == 1 else ()), *hosts])
    return next(filter(None, domains), "") or country_of_language(document.language)


def country_of_most(records: Sequence[Record]) -> str:
    codes = Counter(record.address.country_code for record in records if record.address.country_code)
    code, count = codes.most_common(1)[0] if codes else ("", 0)
    is_enough = count >= min(LEAST_PLACED_ITEMS, len(records)) and count >= LEAST_SHARE_OF_A_COUNTRY * codes.total()
    return code if is_enough else ""


def is_podcast(document: Document) -> bool:
    return _most([item.has_recording for item in document.items])


def type_of(document: Document, url: str) -> FeedType:
    items, name = document.items, f"{document.title} {document.site} {url}"
    if document.type:
        return document.type
    if _most([item.is_event for item in items]):
        return "events"
    if _SAYS_CLASSIFIEDS.search(document.title) or _most([bool(_AN_OFFER.search(item.title)) for item in items]):
        return "classifieds"
    is_located = _most([bool(item.locations) for item in items])
    if _SAYS_WARNINGS.search(document.title + f" {document.description}" * is_located):
        return "warnings"
    if _SAYS_EVENTS.search(document.title):
        return "events"
    if _SAYS_BLOG.search(f"{name} {document.description}"):
        return "blog"
    authors = {item.tags.get("author", "") for item in items}
    days = {item.published.date() for item in items if item.published}
    is_busy = bool(days) and len(items) / len(days) >= NEWSROOM_ITEMS_A_DAY
    if _SAYS_NEWS.search(f"{name} {document.description}") or len(authors) >= NEWSROOM_AUTHORS or is_busy:
        return "news"
    is_personal = _most([bool(re.search(r"\b(I|my|ich|je)\b", item.text)) for item in items])
    return "blog" if is_personal or _BLOGGING_TOOL.search(document.generator) or is_podcast(document) else "news"


def _most(truths: Sequence[bool]) -> bool:
    return 2 * sum(truths) > len(truths)


def _detected(text: str, least_probability: float, least_letters: int) -> str:
    text = re.sub(
        r"\S{30,}|https?://\S+", lambda found: "" if found[0].isascii() else found[0], text[:CHARACTERS_SAMPLED]
    )
    if len("".join(filter(str.isalpha, text)).encode()) < least_letters:
        return ""
    language, probability = _identifier().classify(text.lower() if text.isupper() else text)
    return str(language) if probability >= least_probability else ""


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in identifier.nb_classes if len(code) == 2])
    return identifier
