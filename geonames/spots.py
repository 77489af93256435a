"""Streets and landmarks, which mean something only once the town is known."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from geonames import weights
from geonames.focus import Focus
from geonames.lexicon import Lexicon
from geonames.referents import Mention, Referent
from geonames.spotting import LocalNames, Span, base_forms_of
from geonames.text import EVERYDAY_ZIPF, Tokens

SHORTEST_NAME = 4


class Spot(NamedTuple):
    mention: Mention
    town: Referent


def spots_in(
    tokens: Tokens,
    spans: list[Span],
    lexicon: Lexicon,
    local: LocalNames,
    focus: Sequence[Focus],
    home: Referent | None,
) -> list[Spot]:
    """In the towns of the focus or, if it is no narrower than that, in the source's own."""
    towns = [each for each in focus if each.referent.kind == "town"]
    if not towns and home and home.kind == "town" and (not focus or any(area.contains(home) for area, _ in focus)):
        towns = [Focus(home, weights.HOME_CONFIDENCE)]
    plausible = [span for span in spans if _may_be_a_spot(tokens, span, lexicon)] if towns else []
    forms = {span: (span.phrase, *base_forms_of(span.phrase, lexicon)) for span in plausible}
    phrases = {form for each in forms.values() for form in each}
    known = [(town, local(phrases, town.referent)) for town in towns]

    spots: list[Spot] = []
    free_from = 0
    for span in plausible:
        found = ((town, names[form]) for town, names in known for form in forms[span] if names.get(form))
        if span.first >= free_from and (match := next(found, None)):
            (town, confidence), referents = match
            confidence *= weights.SPOT_OF_ONE_WORD if span.stop - span.first == 1 else weights.SPOT_OF_SEVERAL_WORDS
            start, end, free_from = tokens[span.first].start, tokens[span.stop - 1].end, span.stop
            # Namesakes in one town share the confidence, which is how a chain of shops drops out.
            spots.append(Spot(Mention(start, end, referents[0], round(confidence / len(referents), 3)), town))
    return [spot for spot in spots if spot.mention.confidence >= weights.LEAST_CONFIDENCE]


def _may_be_a_spot(tokens: Tokens, span: Span, lexicon: Lexicon) -> bool:
    """Shops and bars are named after any word and any person."""
    before = tokens.before(span.first)
    if len(span.phrase) < SHORTEST_NAME or before.lower in lexicon.titles:
        return False
    earlier = lexicon.usage(before.lower)
    if before.has_capital and earlier.is_given_name and earlier.zipf < EVERYDAY_ZIPF + 1:
        return False
    words = tokens[span.first : span.stop]
    if before.lower in lexicon.articles:
        before = tokens.before(span.first - 1)
    is_introduced = before.lower in lexicon.locatives
    if len(words) > 1:
        says_kind = any(word.lower in lexicon.streets | lexicon.landforms for word in words)
        is_everyday = all(lexicon.usage(word.lower).zipf >= EVERYDAY_ZIPF for word in words)
        return says_kind or is_introduced or not is_everyday or all(word.case_tells for word in words)
    usage = lexicon.usage(words[0].lower)
    if usage.is_ordinary or usage.zipf >= EVERYDAY_ZIPF:
        return False
    return is_introduced or not (usage.is_given_name or usage.is_surname or usage.best_known_as)


def with_spots(mentions: list[Mention], focus: list[Focus], spots: list[Spot]) -> tuple[list[Mention], list[Focus]]:
    """A spot replaces the names inside its own, and a town's few spots replace the town as the focus."""
    own_names = {(mention.start, mention.end) for mention in mentions if _is_focus(mention.referent, focus)}
    spots = [spot for spot in spots if spot.mention[:2] not in own_names]
    covered = {place for spot in spots for place in range(spot.mention.start, spot.mention.end)}
    kept = [mention for mention in mentions if covered.isdisjoint((mention.start, mention.end - 1))]
    by_town = defaultdict[Referent, list[Mention]](list)
    for mention, town in spots:
        if mention.confidence >= weights.LEAST_FOR_A_FOCUS:
            by_town[town].append(mention)
    towns = [town for town, _ in focus]
    if by_town and by_town.keys().isdisjoint(towns):  # the source's home
        sharpened = [each for found in by_town.values() for each in _standing_out(found)] or focus
    else:
        sharpened = [each for town in focus for each in list(_standing_out(by_town[town.referent])) or [town]]
    return sorted([*kept, *(spot.mention for spot in spots)], key=lambda mention: mention.start), sharpened


def _is_focus(referent: Referent, focus: list[Focus]) -> bool:
    return any(referent == place or referent.contains(place) for place, _ in focus)


def _standing_out(spots: list[Mention]) -> Iterator[Focus]:
    """None if the text is all over town."""
    counts = Counter(spot.referent for spot in spots).most_common()
    leading = [referent for referent, count in counts if count >= weights.RIVAL_SHARE * counts[0][1]]
    if len(leading) <= weights.MOST_FOCUSES:
        for referent in leading:
            yield Focus(referent, max(spot.confidence for spot in spots if spot.referent == referent))
