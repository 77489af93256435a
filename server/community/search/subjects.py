"""What a query looks for, without the words that tell where its user is."""

import re
from itertools import pairwise, takewhile

from server.accounts.profiles import Profile
from server.language import wordnet
from server.language.ontology import named
from server.language.phrasebook import phrasebook
from server.language.tokens import words as words_of
from server.search.conditions import expression
from server.search.interpretation import Interpretation, Words

LONGEST_WORD = 100
# Coordinates in a form or a place in which the parser does not take them, and links, which may hold some.
_LIKE_A_POSITION = re.compile(r"\S*(?:\d[.,]\d{2}|\d\s*[°'′\"″]|\d \d+ \d+ ?[NSns]\b|://|geo:|\w{4}\+\w{2})\S*")
# The parser takes no place after these, as they mean much else.
_PREPOSITIONS = frozenset({"at", "by", "on", "outside", "behind", "across", "within"})


def impersonal(asked: Interpretation, text: str, profile: Profile, languages: frozenset[str]) -> tuple[Words, ...]:
    """Without coordinates, what the user calls their own places, and an address that follows a kind of place."""
    positions = _LIKE_A_POSITION.findall(text)
    private = [" ".join(words_of(each)) for each in positions]
    saved = (" ".join(words_of(each.name)) for each in profile.saved_places if not each.resource)
    # Whoever has saved a place as "Gym" still looks for gyms.
    private += [name + ending for name in saved if name and not named(name, languages) for ending in ("", "s")]
    # In "apteekki Kalevankatu 3 lähellä" nothing shows where the subject ends and the place begins.
    is_postposed = asked.where and asked.where.is_postposed
    kept = []
    for subject in (each[:1] for each in asked.subjects) if is_postposed else asked.subjects:
        line = f" {' '.join(subject if asked.quoted else _without_whereabouts(subject, text, languages))} "
        line = line[: near.start()] if (near := expression("near").search(line)) and not asked.quoted else line
        line = line if asked.quoted else re.sub(r"(?<=\S) in \S.*", " ", line)
        for name in filter(None, private):
            line = line.replace(f" {name} ", " ")
        kept.append(
            tuple(word[:LONGEST_WORD] for word in line.split() if not (positions and any(map(str.isdigit, word))))
        )
    return tuple(filter(None, kept))


def _without_whereabouts(subject: Words, text: str, languages: frozenset[str]) -> Words:
    """Every place of the kind in the cell comes back, so the rest can be matched here."""
    follows = dict(pairwise(words_of(text)))  # as typed, since the "at 12" of an address is taken for a time
    for end in range(1, len(subject)):
        head = subject[:end]
        if follows.get(head[-1]) in _PREPOSITIONS or _is_an_address(subject[end:]):
            core = (word for word in head if word not in phrasebook().filler)
            if named(" ".join(head), languages) or named(" ".join(core), languages):
                return head
    return subject


def _is_an_address(words: Words) -> bool:
    """A whole one, which the end of "Church Street 12" is not."""
    street = list(takewhile(lambda word: not word[0].isdigit(), words))
    if not street:
        return len(words) > 2
    book = phrasebook()
    is_a_kind_of_street = wordnet.lemmas_of(street[-1]) or book.abbreviations & {
        street[-1],
        *book.equivalents(street[-1]),
    }
    return len(street) < len(words) and not is_a_kind_of_street
