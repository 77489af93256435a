"""Notices a place that is too small for the gazetteer, as a town's quarters often are."""

from collections.abc import Sequence

from geonames.lexicon import Lexicon, Usage
from geonames.referents import Sighting
from geonames.text import Tokens

SHORTEST_NAME = 4


def names_an_unlisted_quarter(tokens: Tokens, sightings: Sequence[Sighting], lexicon: Lexicon) -> bool:
    """By one word after a locative, which has a telling capital and is known neither as a word nor as a name."""
    if lexicon.capitalises_nouns:
        return False
    listed = {position for each in sightings for position in range(each.first, each.stop)}
    return any(
        token.text.istitle()
        and token.text.isalpha()
        and token.case_tells
        and len(token.text) >= SHORTEST_NAME
        and position not in listed
        and tokens.before(position).lower in lexicon.locatives
        and not tokens.joined(position + 1).has_capital
        and lexicon.usage(token.lower) == Usage()
        for position, token in enumerate(tokens)
    )
