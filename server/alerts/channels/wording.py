from typing import Any

from server.alerts.outbox import Message

TITLES_IN_A_DIGEST = 3
LONGEST_TITLE = 120


def summary(message: Message) -> tuple[str, str]:
    """A title and a text for a notification."""
    if message.total == 0:
        return "Hereabouts", "This is a test. Alerts will arrive like this."
    titles = [alert["title"][:LONGEST_TITLE] for alert in message.alerts[:TITLES_IN_A_DIGEST]]
    if message.total == 1:
        return titles[0], message.alerts[0]["text"]
    more = message.total - len(titles)
    return f"{message.total} alerts", "; ".join(titles) + (f"; and {more} more" if more else "")


def only_alert(message: Message) -> dict[str, Any]:
    """Empty for a digest or a test."""
    return message.alerts[0] if message.total == 1 else {}
