"""Splits a text into words, and notes where a capital letter means something."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from geonames.lexicon import Lexicon

_UNSPACED = "\u3400-\u9fff"  # Chinese characters: each is a word
_MARKS = "\u0300-\u036f\u0900-\u0963\u0971-\u0dff"  # accents and vowel signs, which \w leaves out
_NOT_PROSE = r"(?:https?://|www\.)\S*|@[\w.-]+"
_WORD = re.compile(
    rf"{_NOT_PROSE}|([{_UNSPACED}]|[\u30a1-\u30fa\u30fc]+|(?:[^\W_{_UNSPACED}\u3041-\u30ff]|[{_MARKS}])+)"
)
_SENTENCE_END = re.compile(r"[.!?:][\"'”’»)]?\s|[\n|•。“«„]|\s\"$|[—–]|\s--?\s")
_INSIDE_A_NAME = frozenset({" ", "\xa0", "-", "‑", "'", "’"})
_AFTER_AN_ABBREVIATION = frozenset({".", ". "})
LONGEST_MINOR_WORD = 3  # Title Case leaves "of" and "the" small
LONGEST_TITLE = 160
TITLE_CASE_SHARE = 0.8
EVERYDAY_ZIPF = 4.5


class Token(NamedTuple):
    start: int
    end: int
    text: str
    lower: str
    is_joined: bool  # to the word before, as the words of one name are
    gap: str  # what stands between the two
    opens_sentence: bool
    case_tells: bool = True  # whether its sentence keeps capitals for names

    @property
    def has_capital(self) -> bool:
        return self.text[0].isupper()

    @property
    def is_caseless(self) -> bool:
        """In a script that has no capitals."""
        return self.text[0].isalpha() and self.text.upper() == self.text.lower()


NOTHING = Token(0, 0, " ", " ", False, "", True)


class Tokens(list[Token]):
    def at(self, position: int) -> Token:
        return self[position] if 0 <= position < len(self) else NOTHING

    def before(self, position: int) -> Token:
        """The word before, unless punctuation parts them."""
        return self.at(position - 1) if self.at(position).is_joined else NOTHING

    def joined(self, position: int) -> Token:
        """The word here, unless punctuation parts it from the one before."""
        return token if (token := self.at(position)).is_joined else NOTHING


def title_end(text: str) -> int:
    """The first line is the title, unless it is too long for one."""
    end = len(text[: LONGEST_TITLE + 1].partition("\n")[0])
    return end if end <= LONGEST_TITLE else 0


def tokens_of(text: str, lexicon: Lexicon) -> Tokens:
    tokens = Tokens()
    for sentence in _sentences(text, lexicon):
        case_tells = _case_tells(sentence, lexicon)
        tokens += sentence if case_tells else [token._replace(case_tells=False) for token in sentence]
    return tokens


def _sentences(text: str, lexicon: Lexicon) -> Iterator[list[Token]]:
    abbreviations = lexicon.titles.union(short for short, _ in lexicon.short_forms)
    sentence: list[Token] = []
    last = NOTHING
    for match in _WORD.finditer(text):
        if not (word := match[1]):
            continue
        gap = text[last.end : match.start()]
        is_abbreviated = gap in _AFTER_AN_ABBREVIATION and (len(last.text) == 1 or last.lower in abbreviations)
        opens = last is NOTHING or (gap != " " and not is_abbreviated and bool(_SENTENCE_END.search(gap)))
        if opens and sentence:
            yield sentence
            sentence = []
        is_joined = not opens and (is_abbreviated or gap in _INSIDE_A_NAME or not gap)
        word = unicodedata.normalize("NFC", word)
        last = Token(*match.span(), word, word.casefold(), is_joined, gap, opens)
        sentence.append(last)
    if sentence:
        yield sentence


def _case_tells(sentence: list[Token], lexicon: Lexicon) -> bool:
    """Not in capitals throughout, nor in Title Case."""
    major = [token for token in sentence if len(token.text) > LONGEST_MINOR_WORD and token.text.isalpha()]
    capitals = [token for token in major if token.has_capital]
    if len(capitals) < max(2, TITLE_CASE_SHARE * len(major)):
        return True
    if all(token.text.isupper() for token in capitals):
        return False
    if lexicon.language not in ("", "en"):  # Title Case is an English habit
        return True
    usages = (lexicon.usage(token.lower) for token in capitals if not token.opens_sentence)
    return not any(usage.is_ordinary or usage.zipf >= EVERYDAY_ZIPF for usage in usages)
