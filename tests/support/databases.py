"""A database as the source "town"."""

from django.core.management import call_command

from server.sources import defining, running
from server.sources.defining import Wishes
from tests.support.tables import held_by


def add(database, script="", **options):
    """Returns the report of its first run."""
    if script:
        database.execute(script)
    defining.add(database.url, "town", Wishes(options=options))
    return run()


def run(**options):
    if options:
        defining.change("town", Wishes(options=options))
    return running.run("town")


def said(report):
    return "\n".join(report.lines())


def rows():
    return held_by("town")


def by_name():
    return {record.name: record for record in rows().values()}


def shell(capsys, *arguments):
    call_command(*map(str, arguments))
    return "".join(capsys.readouterr())
