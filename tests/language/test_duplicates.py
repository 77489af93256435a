import random
from itertools import combinations

import msgspec

from server.language.duplicates import Fingerprint, are_near_duplicates, fingerprint

TITLE = "Harbour library opens in May"
LEAD = (
    "The new harbour library will open on 4 May, the city announced today, after three years of building work on the"
    " site of the old fish market. "
)
RELEASE = LEAD + (
    "It holds ninety thousand books, a music studio and a roof garden, and will stay open until ten every evening."
    " The mayor called it a living room for everyone. Entry is free, and guided tours start on the first weekend."
)
FOOTER = " Subscribe to our newsletter for daily updates, follow us everywhere and read our privacy policy here." * 2


def is_found(one, other):
    return not set(one.keys).isdisjoint(other.keys) and are_near_duplicates(one, other)


def test_one_release_in_five_feeds_is_one():
    copies = [
        fingerprint(TITLE, RELEASE),
        fingerprint(TITLE.upper(), f"PRESS RELEASE, for immediate use. {RELEASE} Contact the press office."),
        fingerprint("City gets a new library", RELEASE + FOOTER),
        fingerprint(f"{TITLE} | The Courier", RELEASE.replace("today", "on Monday") + " The post appeared first here."),
        fingerprint(TITLE, LEAD + "Read more…"),
    ]
    assert all(is_found(one, other) and is_found(other, one) for one, other in combinations(copies, 2))


def test_shared_boilerplate_does_not_make_two_stories_one():
    about = f"{FOOTER} {RELEASE}"
    one = fingerprint("Bridge closes", f"The bridge closes for repairs on Friday.{about}")
    other = fingerprint("Zoo welcomes tiger", f"A tiger cub was born at the zoo.{about}")
    assert not are_near_duplicates(one, other)


def test_warnings_from_one_template_differ():
    def warning(county):
        return fingerprint(f"Flood warning for {county}", f"A flood warning is in force for {county}. {RELEASE}")

    assert is_found(warning("Kent"), warning("Kent"))
    assert not are_near_duplicates(warning("Kent"), warning("Essex"))
    assert not are_near_duplicates(warning("Ely"), warning("Rye"))
    assert not are_near_duplicates(fingerprint("Quake of 4.1", RELEASE), fingerprint("Quake of 5.2", RELEASE))


def test_under_a_stock_sentence_the_title_decides():
    stock = "The alert level for this is green."
    assert not are_near_duplicates(
        *(fingerprint(f"A drought is going on in {land}", stock) for land in ("Peru", "Chad"))
    )


def test_short_texts_must_be_equal_and_empty_ones_never_are():
    assert is_found(fingerprint("Road closed!"), fingerprint("road closed"))
    assert not are_near_duplicates(fingerprint("Road closed"), fingerprint("Road closed again"))
    assert not are_near_duplicates(fingerprint(""), fingerprint(""))


def test_long_texts_are_compared_by_their_samples():
    chance = random.Random(1)
    one, other, third = (" ".join("".join(chance.choices("abcdefg", k=5)) for _ in range(1_000)) for _ in range(3))
    assert is_found(fingerprint("", one), fingerprint("", f"{other[:900]} {one[:5400]}"))
    assert not are_near_duplicates(fingerprint("", f"{one} {other}"), fingerprint("", f"{one[:1800]} {third}"))


def test_a_fingerprint_can_be_stored():
    original = fingerprint(TITLE, RELEASE)
    assert msgspec.json.decode(msgspec.json.encode(original), type=Fingerprint) == original
    assert all(-(2**31) <= key < 2**31 for key in original.keys)
