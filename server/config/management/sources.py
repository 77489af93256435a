"""What the commands `load` and `source` share: their options, and how they tell of a run."""

import shlex
from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from server.accounts.viewers import Visibility
from server.catalog.models import Source
from server.common.printable import printable
from server.sources import options
from server.sources.defining import Wishes
from server.sources.report import Report
from server.sources.types import TYPES


def add_wishes(parser: CommandParser) -> None:
    parser.add_argument("--type", choices=TYPES, help="default: told from the content")
    parser.add_argument("--visibility", choices=Visibility.values, help="who may see it")
    parser.add_argument("--every", metavar="TIME", help="how often the server refreshes it: 15min, 6h, 1d or never")
    parser.add_argument("--live", action="store_true", default=None, help="a live list: empty means all clear")
    parser.add_argument("--not-live", action="store_false", default=None, dest="live", help="undoes --live")
    parser.add_argument("--credit", metavar="TEXT", help="shown with its results")
    parser.add_argument("--credit-url", metavar="URL", help="where the credit leads")
    parser.add_argument("--licence", "--license", metavar="TEXT", help="its terms of use")
    reading = parser.add_argument_group(
        "how to read it", 'These are remembered for later runs, and "" clears one. A COLUMN can be "none".'
    )
    for name, (placeholder, help) in options.described().items():
        reading.add_argument(options.flag(name), metavar=placeholder, help=help)


def wishes_in(given: dict[str, Any]) -> Wishes:
    interval = None if given["every"] is None else options.interval_in(given["every"])
    stated = {name: given[name] for name in Wishes._fields if name not in ("interval", "options")}
    return Wishes(**stated, interval=interval, options={name: given[name] for name in options.described()})


def told(report: Report, seconds: float) -> str:
    source = report.source
    if report.not_modified:
        return printable(f'"{source.name}" has not changed.')
    lines = [f'Loaded "{source.name}" ({source.visibility}) in {seconds:.1f} s:', *report.lines(), *_advice(source)]
    return "\n".join(map(printable, lines))


def _advice(source: Source) -> Iterator[str]:
    if source.interval:
        yield f"The server refreshes it every {options.interval_text(source.interval)}."
    if source.visibility == Visibility.PRIVATE:
        wider = Visibility.MEMBERS if source.type == "site" and source.credentials else Visibility.PUBLIC
        command = f"hereabouts source set {shlex.quote(source.name)} --visibility {wider}"
        yield f"Only administrators see it. `{command}` opens it."
