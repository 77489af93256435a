"""A name that is followed by that of an area around it: "Paris, Texas", "Paris in Texas", "Sestu (CA)"."""

from geonames.lexicon import Lexicon
from geonames.referents import AREA_KINDS, Candidate, Sighting
from geonames.text import Tokens


def with_qualifiers(tokens: Tokens, sightings: list[Sighting], lexicon: Lexicon) -> list[Sighting]:
    """Only the candidates that fit each other remain."""
    found = list(sightings)
    for position in range(len(found) - 1):
        found[position : position + 2] = _paired(tokens, found[position], found[position + 1], lexicon)
    return found


def _paired(tokens: Tokens, inner: Sighting, outer: Sighting, lexicon: Lexicon) -> tuple[Sighting, Sighting]:
    gap = tokens[outer.first].gap
    is_set_off = inner.stop == outer.first and gap.strip(". ") in (",", "(")
    is_adjacent = inner.stop == outer.first and gap == " "
    is_in = inner.stop + 1 == outer.first and gap == " " and tokens[inner.stop].lower in lexicon.locatives
    if not (is_set_off or is_adjacent or is_in):
        return inner, outer
    parts = [each for each in inner.candidates if each.role != "demonym"]
    areas = [
        each
        for each in outer.candidates
        if each.referent.kind in AREA_KINDS and each.role != "demonym" and not (is_adjacent and each.role == "bare")
    ]
    pairs = [(part, area) for area in areas for part in parts if area.referent.contains(part.referent)]
    are_both_large = any(map(_is_large, parts)) and any(map(_is_large, areas))
    following = tokens.at(outer.stop)
    goes_on = following.lower in lexicon.conjunctions or (following.gap == ", " and following.has_capital)
    # "Delaware, Ohio and Iowa" is a list of states, though Ohio has a town called Delaware.
    is_a_list = are_both_large and goes_on and not any(_is_large(part) for part, _ in pairs)
    if pairs and not is_a_list:
        inside, around = (tuple(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
        return inner._replace(candidates=inside, is_qualified=True), outer._replace(
            candidates=around, is_qualifier=True
        )
    if is_set_off and any(map(_is_large, areas)) and not (are_both_large or goes_on):
        return inner._replace(is_elsewhere=True), outer
    return inner, outer


def _is_large(candidate: Candidate) -> bool:
    return candidate.referent.kind in ("region", "country") and candidate.role in ("own", "abbreviation")
