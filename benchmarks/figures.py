from typing import NamedTuple


class Figure(NamedTuple):
    title: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None


def percent(outcomes: list[bool]) -> float:
    return 100 * sum(outcomes) / len(outcomes)


def report(figure: Figure) -> bool:
    """Prints the figure, and returns whether it meets its target."""
    title, value, unit, at_most, at_least = figure
    met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
    target = f"≤ {at_most:,}" if at_most is not None else f"≥ {at_least:,}" if at_least is not None else ""
    verdict = f"target {target}: {'met' if met else 'MISSED'}" if target else ""
    print(f"{title:<62}{value:>10,.2f} {unit:<7}{verdict}", flush=True)
    return met
