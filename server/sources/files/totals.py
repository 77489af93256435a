"""Tells a row that sums up the others from a place, which may be called "Total" too."""

import re

from server.sources.files.tables import Cells

REASON = "that sum up other rows"
_TOTAL = re.compile(
    r"(grand |sub-? ?|sous-)?(totals?|totaux|totale|totales|totaal|totalt|sum|summa|suma|summe|zwischensumme|gesamt"
    r"|gesamtsumme|insgesamt|yhteensä|i alt|razem|ogółem|celkem|összesen|итого|всего)\b:?(?P<rest>.*)",
    re.IGNORECASE,
)


def is_a_total(cells: Cells, street: str | None) -> bool:
    """Of a row without a position. `street` is None if the table has none."""
    if street and any(map(str.isalpha, street)) and not ((found := _TOTAL.fullmatch(street)) and not found["rest"]):
        return False
    return any(
        (found := _TOTAL.fullmatch(text)) and (street is not None or not found["rest"]) for text in cells.values()
    )
