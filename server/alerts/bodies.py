"""An alert as the API gives it, with its title and its text."""

from typing import Any

from server.alerts import particulars
from server.alerts.findings import CANCELLED, Finding
from server.common.times import duration, iso, moment

LONGEST_TEXT = 300


def body_of(finding: Finding, number: int, now: float) -> dict[str, Any]:
    subscription = finding.subscription
    area = None if finding.area is None else subscription.target.areas[finding.area].name or None
    title, text = finding.notice or _words(finding, area or subscription.definition.name)
    return {
        "id": number,
        "subscription": None if finding.notice else subscription.id,
        "on": "source" if finding.notice else subscription.target.on,
        "time": iso(finding.time),
        "created": iso(now),
        "title": title,
        "text": text[:LONGEST_TEXT],
        "urgent": finding.urgent,
        "device": finding.device and finding.device.id,
        "area": area,
        "fix_age": None if finding.fix_age is None else round(finding.fix_age, 1),
        "resource": finding.resource,
    }


def _words(finding: Finding, area: str) -> tuple[str, str]:
    """Never coordinates: these words go to third parties' notification services."""
    target, device = finding.subscription.target, finding.device.name if finding.device else ""
    if finding.resource:
        found = finding.described
        title = found["name"] or found["label"]
        title = f"{finding.turn}: {title}" if finding.turn else title
        where = f"near {device}" if device else f"in {area or 'your area'}"
        if found["kind"] == "event":
            return title, _of_an_event(finding, where[0].upper() + where[1:])
        if found["kind"] == "page" or found["tags"].get("feed"):
            return title, _of_an_item(found, where)
        return title, ". ".join([f"{found['label']} {where}", *(_in_words(key, found) for key in finding.keys)])
    area = area or "the area"
    last_fix = "" if finding.fix_age is None else f"Its last position was {duration(finding.fix_age)} old."
    titles = {
        "enter": f"{device} entered {area}",
        "leave": f"{device} left {area}",
        "dwell": f"{device} has been in {area} for {duration(target.seconds)}",
        "silent": f"{device} has not reported for {duration(target.seconds)}",
    }
    return titles[target.on], last_fix


def _of_an_event(finding: Finding, where: str) -> str:
    """As in "Official, from the Met Office. Severe. York. Until Thu 31 Dec 16:00. Take care."."""
    found, geometry = finding.described, finding.resource and finding.resource["geometry"]
    is_lifted = finding.turn == CANCELLED and (found["official"] or "identifier" in found["tags"])
    when = (
        ""
        if is_lifted
        else particulars.when(found, geometry["coordinates"] if geometry else None, moment(finding.time))
    )
    facts = [
        "" if is_lifted else (found["severity"] or "").capitalize(),
        particulars.where(found, where),
        when + ", and other dates" * finding.has_more_dates,
        *(_in_words(key, found) for key in finding.keys),
    ]
    said = ". ".join(filter(None, facts))
    if not found.get("author"):
        return f"{said}. From {found['tags'].get('feed') or found['source']}."
    standing = "Official" if found["official"] else "Unofficial"
    return f"{standing}, from {found['author']}. {said}. {found['text']}".strip()


def _of_an_item(properties: dict[str, Any], where: str) -> str:
    """As in "Cagliari, Italy. From L'Unione Sarda."."""
    place = properties["address"] or where[0].upper() + where[1:]
    return f"{place}. From {properties['tags'].get('feed') or properties['source']}."


def _in_words(key: str, properties: dict[str, Any]) -> str:
    value, by = properties["status"][key], properties["status_reports"][key]["by"]
    shown = ("no", "yes")[value] if isinstance(value, bool) else value
    return f"{key.replace('_', ' ').capitalize()}: {shown}{', says a person' * (by == 'person')}"
