from collections import Counter
from collections.abc import Iterable

from server.common.sql import insert

OUTCOMES = ("delivered", "failed", "refused", "gone")


def count(attempts: Iterable[tuple[str, str]]) -> None:
    """Each is a channel's type and an outcome. Call it last in the transaction that settles them."""
    insert(
        "monitoring_deliverycount (channel_type, outcome, attempts)",
        sorted((*labels, number) for labels, number in Counter(attempts).items()),
        "(channel_type, outcome) DO UPDATE SET attempts = monitoring_deliverycount.attempts + excluded.attempts",
    )
