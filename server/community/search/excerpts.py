"""Enough of a long text for another node to match it, score it and show a snippet."""

import re

from msgspec.structs import replace

from server.community.resources import Resource
from server.community.search.protocol import LONGEST_EXCERPT, Question
from server.language.tokens import fold

STEM_LETTERS = 4
_PASSAGE = re.compile(r".{1,160}(?:\s|\Z)|.{160}", re.DOTALL)


def excerpt_of(resource: Resource, question: Question) -> Resource:
    """The passages that have each word, in turn, and as much of the start as then fits."""
    text = resource.record.text
    if len(text) <= LONGEST_EXCERPT:
        return resource
    passages = _PASSAGE.findall(text)
    folded = [fold(passage) for passage in passages]
    uses = [
        [number for number, passage in enumerate(folded) if word[: max(STEM_LETTERS, len(word) - 3)] in passage]
        for subject in question.subjects
        for word in subject
    ]
    wanted = [0, *(number for turn in range(3) for numbers in uses for number in numbers[turn : turn + 1])]
    kept = sorted([*dict.fromkeys([*wanted, *range(len(passages))])][: LONGEST_EXCERPT // 165])
    excerpt = "".join(passages[number] + ("" if number + 1 in kept else "… ") for number in kept)
    return replace(resource, record=replace(resource.record, text=excerpt))
