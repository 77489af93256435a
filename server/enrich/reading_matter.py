"""What a page that someone is reading is about, what it names, and where."""

from typing import NamedTuple

from geonames import Referent
from server.accounts.viewers import Viewer
from server.enrich.locating import geoparse, with_title
from server.enrich.mentions import LEAST_CONFIDENCE, mentions_in
from server.language import usage
from server.language.key_words import zipf_of
from server.language.subjects import CHARACTERS_READ, Subject, subject_of

ORDINARY_ZIPF = 4.0


class Matter(NamedTuple):
    subject: Subject
    names: list[str]  # that a place nearby may have
    place: Referent | None


def matter_of(title: str, text: str, viewer: Viewer) -> Matter:
    whole = with_title(title, text[:CHARACTERS_READ])
    mentions, focus = geoparse(whole, None, "", viewer).parse  # the page may be from anywhere, so it has no home
    sure = [each for each in mentions if each.confidence >= LEAST_CONFIDENCE and each.part != "demonym"]
    towns = {whole[each.start : each.end] for each in sure if each.referent.kind != "spot"}
    landmarks = [each.referent.name for each in sure if each.referent.kind == "spot"]
    subject = subject_of(title, text, towns)
    others = (name for name in mentions_in(whole, [], subject.language) if name not in towns)
    names = [*landmarks, *(name for name in others if _is_distinctive(name, subject.language))]
    return Matter(subject, list(dict.fromkeys(names)), focus[0].referent if focus else None)


def _is_distinctive(name: str, language: str) -> bool:
    """Every town has a "City Hall", and many a boutique called "Anna"."""
    parts = name.casefold().split()
    is_a_person = len(parts) == 1 and any(usage.as_personal_name(parts[0]))
    return not is_a_person and any(zipf_of(part, language) < ORDINARY_ZIPF for part in parts)
