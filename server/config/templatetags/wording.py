"""What the plain pages' templates need."""

from typing import Any

from django import template
from django.template import Context

from mobile_client import translations

METRES_A_MILE = 1_609.344

register = template.Library()


@register.simple_tag(takes_context=True)
def t(context: Context, text: str, **values: object) -> str:
    """Translates, and fills in each {name}."""
    translated = translations.catalogue(context["language"]).get(text, text)
    for name, value in values.items():
        translated = translated.replace(f"{{{name}}}", str(value))
    return "".join(translated)  # a literal in a template is marked as safe, and the values are not


@register.filter
def distance(metres: float, in_miles: bool) -> str:
    if in_miles:
        miles = metres / METRES_A_MILE
        return f"{round(miles * 5_280, -1):.0f} ft" if miles < 0.1 else f"{miles:,.1f} mi"
    return f"{metres:.0f} m" if round(metres) < 1_000 else f"{metres / 1_000:,.1f} km"


@register.filter
def web_address(url: str | None) -> str:
    """Nothing else may become a link."""
    return url if url and url.lower().startswith(("https://", "http://")) else ""


@register.filter
def live_values(place: dict[str, Any]) -> list[tuple[str, object, str]]:
    reports = place["status_reports"]
    return [(key.replace("_", " "), value, reports[key]["time"]) for key, value in place["status"].items()]


@register.filter
def utc(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"
