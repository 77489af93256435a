"""Seeded ways to get a name or an address slightly wrong."""

import random
import re
import unicodedata

# Written apart from the product's own lists.
SHORT_FORMS = {
    r"\bStreet\b": "St",
    r"\bAvenue\b": "Ave",
    r"\bRoad\b": "Rd",
    r"\bBoulevard\b": "Blvd",
    r"\bPlace\b": "Pl",
    r"\bDrive\b": "Dr",
    r"\bCourt\b": "Ct",
    r"\bParkway\b": "Pkwy",
    r"\bRue\b": "R.",
    r"\bSainte?\b": "St",
    r"stra(ss|ß)e\b": "str.",
    r"katu\b": "k.",
    r"\bулица\b": "ул.",
    r"\bпроспект\b": "просп.",
    r"\bпереулок\b": "пер.",
    r"\bплощадь\b": "пл.",
}


def plain(name: str, chance: random.Random) -> str:
    """Without accents, and with each punctuation mark dropped or turned into a space."""
    letters = "".join(each for each in unicodedata.normalize("NFD", name) if not unicodedata.combining(each))
    return re.sub(r"[^\w\s]", lambda mark: "" if mark[0] in "'’" else chance.choice(["", " "]), letters).lower()


def with_a_slip(name: str, chance: random.Random) -> str:
    """A letter dropped, added, replaced or swapped with the next, anywhere in the name."""
    letters = [at for at, each in enumerate(name) if each.isalpha()]
    while True:
        at = chance.choice(letters)
        other = chance.choice("abcdefghijklmnopqrstuvwxyz") if name[at].isascii() else name[chance.choice(letters)]
        before, letter, after = name[:at], name[at], name[at + 1 :]
        slips = [before + after, before + other + letter + after, before + other + after]
        slipped = chance.choice([*slips, before + after[:1] + letter + after[1:]])
        if slipped.lower() != name.lower():
            return slipped


def abbreviated(street: str, number: str, chance: random.Random) -> str | None:
    """None if the street has nothing to shorten."""
    short = street
    for pattern, form in SHORT_FORMS.items():
        short = re.sub(pattern, form, short, flags=re.IGNORECASE)
    return None if short == street else chance.choice([f"{number} {short}", f"{short} {number}"])
