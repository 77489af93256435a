"""Runs the command that was typed, once it is clear that it is the one meant, on the data folder that was meant."""

import difflib
import pkgutil
import sys
from contextlib import suppress
from pathlib import Path

import django
from django.core.management import execute_from_command_line

from server.common.errors import Refusal
from server.config import logs
from server.config.backups.contents import CATALOGUE
from server.config.environment import Environment, read_environment, unknown_names
from server.config.management import commands

COMMANDS = [module.name for module in pkgutil.iter_modules(commands.__path__)]
# Django's others serve without sockets and alerts, or change the catalogue with no backup and behind the index's back.
DJANGO_COMMANDS = ["check", "makemigrations", "shell", "showmigrations", "spectacular"]
INSTEAD = {
    "runserver": "`hereabouts serve` starts the server.",
    "collectstatic": "The server needs no such step.",
    "createsuperuser": "`hereabouts user add NAME --admin` makes an administrator.",
    "changepassword": "`hereabouts user reset NAME` prints a link that sets a password.",
    "dumpdata": "`hereabouts backup FILE` writes all data to a file.",
    "loaddata": "`hereabouts load FILE` loads places, and `hereabouts restore FILE` a backup.",
    "flush": "To start afresh, set HEREABOUTS_DATA to a new folder.",
    "test": "`make test` runs the tests.",
}
NAME_THEIR_FOLDER = ("serve", "worker", "migrate", "restore")  # or are meant for a new one


def run(arguments: list[str]) -> None:
    name, *rest = [*arguments[1:], "--help"] if arguments[0] == "help" else arguments
    _check_name(name)
    environment = read_environment()
    catalogue = environment.data / CATALOGUE
    is_new = _is_missing(catalogue)
    if is_new and not {"-h", "--help"} & set(rest):
        _check_that_nothing_is_needed(name, environment)
    django.setup()
    for unknown in unknown_names():
        _warn(f"{unknown} is not a setting of Hereabouts, and has no effect.")
    execute_from_command_line(["hereabouts", name, *rest])
    if is_new and catalogue.exists() and name not in NAME_THEIR_FOLDER:
        _warn(f"This began a new data folder, {environment.data}. If you meant another, set HEREABOUTS_DATA.")


def _check_name(name: str) -> None:
    if name not in (*COMMANDS, *DJANGO_COMMANDS):
        guesses = (f"Did you mean {each}?" for each in difflib.get_close_matches(name, COMMANDS))
        advice = INSTEAD.get(name) or next(guesses, "`hereabouts help` lists the commands.")
        raise Refusal(f'There is no command "{name}". {advice}')


def _is_missing(path: Path) -> bool:
    with suppress(OSError):  # opening the data folder then says what is wrong with it
        return not path.exists()
    return False


def _check_that_nothing_is_needed(name: str, environment: Environment) -> None:
    """A backup of a mistyped folder would be empty, and would replace the last good one."""
    if name == "move" or (name == "backup" and not environment.database_url):
        raise Refusal(f"{environment.data} holds no embedded installation. HEREABOUTS_DATA names the data folder.")


def _warn(text: str) -> None:
    print(logs.line(text, "WARNING"), file=sys.stderr)
